#!/usr/bin/python3 -S
"""Stands in for a Tern program, and reports 1 + work / ranks seconds without spending them.

Its arguments are KEY=VALUE. `fail`, `hang` and `mute` name the call, counted from 1, that misbehaves. Its launcher is
`env RANKS={ranks}`.
"""

import json
import os
import signal
import sys

options = dict(word.split("=", 1) for word in sys.argv[1:] if "=" in word)
ranks = int(os.environ.get("RANKS", 1))
with open("calls", "a+") as log:
    print(json.dumps({"ranks": ranks, "args": sys.argv[1:], "cache": os.environ.get("TERN_CACHE")}), file=log)
    log.seek(0)
    call = len(log.readlines())

if options.get("fail") == str(call):
    sys.exit("out of luck\x1b[31m")
if options.get("hang") == str(call):
    # The process and its child hold this pipe open for as long as either lives.
    pipe = os.open("alive", os.O_WRONLY)
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.write(pipe, b"!")
    signal.alarm(120)
    signal.pause()
if "print" in options:
    print("a greeting", options["print"], sep="\n")
elif options.get("mute") != str(call):
    seconds = 1 + float(options.get("work", 8)) / ranks + (os.environ.get("TERN_CACHE") == "off")
    seconds += json.loads(options.get("noise", "{}")).get(str(call), 0)
    facts = {"tern_version": "0.1.0", "mpi_library": "none", "command": sys.argv, "started": "2027-01-01T00:00:00Z",
             "rank_count": ranks, "node_count": 1, "hosts": ["here"], "placement": "shared", "backend": "ucx",
             "transport": "shared memory", "threads_can_move": True, "settings": {}}
    with open(os.environ["TERN_PROFILE"] + "/profile.json", "w") as file:
        json.dump({"format": "tern-profile", "version": 1, "detail": os.environ["TERN_PROFILE_DETAIL"], "facts": facts,
                   "runs": [seconds], "run_seconds": seconds,
                   "regions": [{"name": "timed", "calls": 1, "seconds": seconds - 1}]}, file)

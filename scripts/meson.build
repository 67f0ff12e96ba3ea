# The tools are installed beside their package and linked from bindir. Python follows the link, and finds the package.
tools_dir = get_option('datadir') / 'tern'

install_data('tern_tools/__init__.py', install_dir: tools_dir / 'tern_tools')
foreach package : ['common', 'report', 'scale']
  install_subdir('tern_tools' / package, install_dir: tools_dir / 'tern_tools', exclude_directories: '__pycache__')
endforeach

# A relative link survives DESTDIR, and a prefix that is moved.
prefix_from_bindir = get_option('prefix')
if not import('fs').is_absolute(get_option('bindir'))
  prefix_from_bindir = ''
  foreach level : get_option('bindir').split('/')
    prefix_from_bindir += '../'
  endforeach
endif

foreach tool : ['tern-report', 'tern-scale']
  install_data(tool, install_dir: tools_dir, install_mode: 'rwxr-xr-x')
  install_symlink(tool, install_dir: get_option('bindir'), pointing_to: prefix_from_bindir / tools_dir / tool)
endforeach

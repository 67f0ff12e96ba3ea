#pragma once

#include <tern/allocate.hpp>
#include <tern/checkout.hpp>
#include <tern/error.hpp>
#include <tern/global_ptr.hpp>
#include <tern/global_span.hpp>
#include <tern/global_vector.hpp>
#include <tern/invoke.hpp>
#include <tern/loops.hpp>
#include <tern/placement.hpp>
#include <tern/reduce.hpp>
#include <tern/replicated.hpp>
#include <tern/runtime.hpp>
#include <tern/stats.hpp>
#include <tern/storable.hpp>
#include <tern/transfer.hpp>
#include <tern/window.hpp>

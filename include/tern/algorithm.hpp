#pragma once

#include <tern/algorithm/copy.hpp>
#include <tern/algorithm/count.hpp>
#include <tern/algorithm/filter.hpp>
#include <tern/algorithm/find.hpp>
#include <tern/algorithm/for_each.hpp>
#include <tern/algorithm/merge.hpp>
#include <tern/algorithm/minmax.hpp>
#include <tern/algorithm/partition.hpp>
#include <tern/algorithm/scan.hpp>
#include <tern/algorithm/shuffle.hpp>
#include <tern/algorithm/sort.hpp>
#include <tern/algorithm/transform.hpp>
#include <tern/random.hpp>
#include <tern/reduce.hpp>

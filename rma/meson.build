rma_library = static_library('tern_rma', 'mpi_finalize.cpp', 'mpi_support.cpp', 'os.cpp',
  include_directories: internal_includes,
  dependencies: [mpi, ucx, fmt])
rma = declare_dependency(link_with: rma_library, include_directories: internal_includes, dependencies: [mpi, fmt])

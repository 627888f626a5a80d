# One source, compiled once for each instruction set. -ffast-math is ruled out,
# because loading such a library flushes subnormals process-wide.
vector_args = [
  '-fno-math-errno',
  '-fno-trapping-math',
  '-ffp-contract=fast',
  '-fopenmp-simd',
]
avx2_args = ['-mavx2', '-mfma', '-mpopcnt']
avx512_args = avx2_args + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']
width_args = ['-mprefer-vector-width=512']
if cc.get_id() == 'clang-cl'
  forwarded = []
  foreach arg : vector_args + ['-O3']
    forwarded += '/clang:' + arg
  endforeach
  vector_args = forwarded
  width_args = ['/clang:' + width_args[0]]
elif cc.get_id() == 'msvc'
  vector_args = ['/fp:contract']
  width_args = []
endif
if cc.get_argument_syntax() == 'msvc'
  avx2_args = ['/arch:AVX2']
  avx512_args = ['/arch:AVX512']
endif
vector_args = cc.get_supported_arguments(vector_args)

simd_paths = {'baseline': []}
# GCC for Windows does not align its stack for the wider registers.
is_mingw_gcc = host_machine.system() == 'windows' and cc.get_id() == 'gcc'
if (
  host_machine.cpu_family() == 'x86_64'
  and not is_mingw_gcc
  and cc.has_multi_arguments(avx2_args)
)
  simd_paths += {'avx2': avx2_args}
  if cc.has_multi_arguments(avx512_args)
    simd_paths += {'avx512': avx512_args + cc.get_supported_arguments(width_args)}
  endif
endif

simd_libraries = []
dispatch_args = []
foreach path, args : simd_paths
  simd_libraries += static_library(
    'loops_' + path,
    'loops.c',
    c_args: vector_args + args + ['-DHDLSS_PATH=' + path],
    gnu_symbol_visibility: 'hidden',
  )
  dispatch_args += '-DHDLSS_HAVE_' + path.to_upper()
endforeach

cc = meson.get_compiler('c')
libm = cc.find_library('m', required: false)

# SIMD loops: one source, compiled once for each instruction set. -ffast-math is
# ruled out, because loading such a library flushes subnormals process-wide.
vector_args = cc.get_supported_arguments(
  '-fno-math-errno',
  '-fno-trapping-math',
  '-ffp-contract=fast',
  '-fopenmp-simd',
  '-Wno-unknown-pragmas',
)
simd_paths = {'baseline': []}
avx2_args = ['-mavx2', '-mfma', '-mpopcnt']
avx512_args = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512']
if (
  host_machine.cpu_family() == 'x86_64'
  and cc.get_argument_syntax() == 'gcc'
  and host_machine.system() != 'windows'
  and cc.has_multi_arguments(avx2_args)
  and cc.links('int main(void) { return __builtin_cpu_supports("avx2"); }')
)
  simd_paths += {'avx2': avx2_args}
  if cc.has_multi_arguments(avx512_args)
    simd_paths += {'avx512': avx2_args + avx512_args}
  endif
endif

simd_libraries = []
dispatch_args = []
foreach path, args : simd_paths
  simd_libraries += static_library(
    'loops_' + path,
    'simd/loops.c',
    c_args: vector_args + args + ['-DHDLSS_PATH=' + path],
    gnu_symbol_visibility: 'hidden',
  )
  dispatch_args += '-DHDLSS_HAVE_' + path.to_upper()
endforeach

scipy_root = run_command(
  py,
  '-c',
  'import pathlib, scipy; print(pathlib.Path(scipy.__file__).parents[1])',
  check: true,
).stdout().strip()
# SciPy names its BLAS integer type from version 1.18.
has_blas_int = import('fs').read(scipy_root / 'scipy/linalg/cython_blas.pxd').contains('blas_int')
configure_file(
  input: '_blas_int.pxd.in',
  output: '_blas_int.pxd',
  configuration: {
    'BLAS_INT': has_blas_int ? 'from scipy.linalg.cython_blas cimport blas_int' : 'ctypedef int blas_int',
  },
)

cython_args = [
  '-Xboundscheck=' + get_option('boundscheck').to_string('True', 'False'),
  '-Xwraparound=False',
  '-Xinitializedcheck=False',
  '-Xcdivision=True',
  '-I' + meson.current_build_dir(),
  # The cython on the PATH may belong to another Python, with another SciPy.
  '-I' + scipy_root,
]

py.install_sources('__init__.py', subdir: 'hdlss/_ext')

kernels = [
  '_blas',
  '_columns',
  '_corex',
  '_corex_discrete',
  '_corex_gaussian',
  '_glasso',
  '_information',
  '_intervals',
  '_inverse',
  '_joint',
  '_naive_bayes',
  '_predictive',
  '_resampled',
  '_screening',
  '_seeding',
  '_simd',
]
foreach name : kernels
  is_simd = name == '_simd'
  py.install_sources(name + '.pyi', subdir: 'hdlss/_ext')
  py.extension_module(
    name,
    [name + '.pyx'] + (is_simd ? ['simd/dispatch.c'] : []),
    c_args: dispatch_args,
    cython_args: cython_args,
    dependencies: libm,
    include_directories: include_directories('simd'),
    link_with: is_simd ? simd_libraries : [],
    limited_api: '3.11',
    install: true,
    subdir: 'hdlss/_ext',
  )
endforeach

project(
  'hdlss',
  'c',
  'cython',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.5.0',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)

# The whole tree, so that no module can miss the wheel. _ext installs its own.
install_subdir('src/hdlss', install_dir: py.get_install_dir(), exclude_directories: '_ext')

subdir('src/hdlss/_ext')

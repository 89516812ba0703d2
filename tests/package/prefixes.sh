# Lays Debian's libraries out as package managers do, for check.sh. Each is static where Debian has an archive that links.
# The headers stay where they are, but for those that have a folder of their own.

system_file() { realpath "$("$compiler" -print-file-name="$1")"; }

# place PREFIX NAME FILE puts a library into a prefix as libNAME.a or libNAME.so, and prints its path.
place() {
  local path=$1/lib/lib$2.${3##*.}
  mkdir -p "$1/lib" "$1/include"
  ln -s "$(system_file "$3")" "$path"
  echo "$path"
}

# package DIRECTORY NAME: starts a CMake package, which talks whether or not it is asked to be quiet.
package() {
  mkdir -p "$1"
  config=$1/$2Config.cmake
  echo "message(STATUS \"noise from $2\")" >"$config"
}

# target NAME FILE [LINKS INCLUDE_DIRECTORY]: adds a target to the package that was started last. FILE may be empty.
target() {
  local kind=UNKNOWN
  [[ -n $2 ]] || kind=INTERFACE
  cat >>"$config" <<END
if(NOT TARGET $1)
  add_library($1 $kind IMPORTED)
  set_target_properties($1 PROPERTIES ${2:+IMPORTED_LOCATION [[$2]]}
    INTERFACE_LINK_LIBRARIES "${3:-}" INTERFACE_INCLUDE_DIRECTORIES "${4:-}")
endif()
END
}

needs() { printf 'find_package(%s CONFIG REQUIRED)\n' "$@" >>"$config"; }

# pc_file PREFIX MODULE LIBRARY PRIVATE_FLAGS [PRIVATE_MODULES]
pc_file() {
  mkdir -p "$1/lib/pkgconfig"
  cat >"$1/lib/pkgconfig/$2.pc" <<END
prefix=\${pcfiledir}/../..
Name: $2
Description: $2
Version: 1
Libs: -L\${prefix}/lib -l$3
Libs.private: $4
Requires.private: ${5:-}
Cflags: -I\${prefix}/include
END
}

# opencv_package DIRECTORY PREFIX: as OpenCV's own, whose targets have no namespace.
opencv_package() {
  local module below=
  package "$1" OpenCV
  for module in opencv_core opencv_imgcodecs opencv_videoio; do
    target $module "$(place "$2" $module lib$module.so)" "$below" "$2/include/opencv4"
    below=$module
  done
  ln -s /usr/include/opencv4 "$2/include/"
}

# One prefix, in which some libraries have a CMake package and others only a .pc file.
make_vcpkg_layout() {
  local prefix=$1
  {
    place "$prefix" z libz.a && pc_file "$prefix" zlib z ""
    place "$prefix" bz2 libbz2.a && pc_file "$prefix" bzip2 bz2 ""
    place "$prefix" png16 libpng16.a && pc_file "$prefix" libpng png16 -lm zlib
    place "$prefix" cfitsio libcfitsio.a && pc_file "$prefix" cfitsio cfitsio "-lcurl -lm" "bzip2 zlib"
    place "$prefix" hdf5 libhdf5_serial.a && pc_file "$prefix" hdf5 hdf5 "-lsz -lcurl -lcrypto -ldl" zlib
    place "$prefix" matio libmatio.a && pc_file "$prefix" matio matio -lm "hdf5 zlib"
  } >/dev/null
  package "$prefix/share/libzip" libzip
  target libzip::zip "$(place "$prefix" zip libzip.so)"
  package "$prefix/share/yaml-cpp" yaml-cpp
  target yaml-cpp "$(place "$prefix" yaml-cpp libyaml-cpp.a)"
  opencv_package "$prefix/share/opencv4" "$prefix"
}

# conan_package ROOT PACKAGE TARGET NAME FILE [LINKS]: as with CMakeDeps, the target wraps another for one build type.
conan_package() {
  package "$1/generators" "$2"
  target "CONAN_LIB::$4" "$(place "$1/$4" "$4" "$5")" "${6:-}"
  target "$3" "" "\$<\$<CONFIG:Debug>:CONAN_LIB::$4>" "$1/$4/include"
}

# A prefix for each library, which only the packages in ROOT/generators know of.
make_conan_layout() {
  local root=$1
  conan_package "$root" ZLIB ZLIB::ZLIB z libz.a
  conan_package "$root" BZip2 BZip2::BZip2 bz2 libbz2.a
  conan_package "$root" PNG PNG::PNG png libpng16.a ZLIB::ZLIB
  needs ZLIB
  conan_package "$root" libzip libzip::zip zip libzip.so
  conan_package "$root" cfitsio cfitsio::cfitsio cfitsio libcfitsio.a "BZip2::BZip2;ZLIB::ZLIB;curl"
  needs BZip2 ZLIB
  conan_package "$root" HDF5 HDF5::HDF5 hdf5 libhdf5_serial.a "ZLIB::ZLIB;sz;curl;crypto;dl"
  needs ZLIB
  conan_package "$root" matio matio::matio matio libmatio.a HDF5::HDF5
  needs HDF5
  conan_package "$root" yaml-cpp yaml-cpp::yaml-cpp yaml-cpp libyaml-cpp.a
  target yaml-cpp "" yaml-cpp::yaml-cpp
  package "$root/generators" tomlplusplus
  target tomlplusplus::tomlplusplus ""
  opencv_package "$root/generators" "$root/opencv"
}

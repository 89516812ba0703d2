// FITS images and cubes, through CFITSIO. Link with saccade::fits.
#pragma once

#include <fitsio.h>

#include <array>
#include <limits>
#include <memory>

#include "saccade/io/batches.hpp"
#include "saccade/io/posix.hpp"

namespace saccade::io {
namespace detail {

/// A FITS file, open at its first image, whose data are all there.
class fits_file {
 public:
  explicit fits_file(const std::filesystem::path& path) : path_(path), descriptor_(open_to_read(path)) {
    open();
    while (!holds_image()) move_on();
    if (std::any_of(lengths_.begin() + 3, lengths_.end(), [](long length) { return length != 1; })) {
      throw file_error(path, "holds a " + std::to_string(rank_) + "-D array, but must hold an image or a cube");
    }
    shape_ = checked_shape(path, lengths_[0], lengths_[1], lengths_[2]);
    require_whole();
  }

  saccade::shape<float> shape() const { return shape_; }

  void read(float* samples) const {
    axes ones;
    ones.fill(1);
    axes last = lengths_;
    float blank = std::numeric_limits<float>::quiet_NaN();
    int any_blank = 0;
    // Unlike fits_read_img, this takes compressed images that have more than three axes.
    call(fits_read_subset, TFLOAT, ones.data(), last.data(), ones.data(), &blank, samples, &any_blank);
  }

 private:
  using axes = std::array<long, 9>;  ///< CFITSIO reads no more.

  static void close(fitsfile* file) {
    int status = 0;
    fits_close_file(file, &status);
  }

  void check(int status) const {
    if (status == 0) return;
    std::array<char, FLEN_STATUS> reason{};
    fits_get_errstatus(status, reason.data());
    const bool cut = status == END_OF_FILE || status == READ_ERROR;
    throw file_error(path_, std::string(cut ? "is truncated: " : "cannot be read as FITS: ") + reason.data());
  }

  void call(auto function, auto... arguments) const {
    int status = 0;
    function(file_.get(), arguments..., &status);
    check(status);
  }

  void open() {
    const std::string lead = read_at(path_, descriptor_, 0, 6);
    if (lead.empty()) throw file_error(path_, "is empty");
    if (lead != "SIMPLE" && !lead.starts_with("\x1f\x8b")) throw file_error(path_, "is not a FITS file");
    // CFITSIO never sees the name. Even fits_open_diskfile expands "~", and takes ".Z" anywhere for a compression.
    const std::string name = "/dev/fd/" + std::to_string(descriptor_.number());
    fitsfile* file = nullptr;
    int status = 0;
    fits_open_diskfile(&file, name.c_str(), READONLY, &status);
    file_.reset(file);
    // CFITSIO takes the last four bytes of a gzip file for its unpacked size.
    if (status == MEMORY_ALLOCATION) throw file_error(path_, "is truncated, or too large to unpack in memory");
    check(status);
  }

  bool holds_image() {
    int type = 0;
    call(fits_get_hdu_type, &type);
    if (type != IMAGE_HDU) return false;
    lengths_.fill(1);
    call(fits_get_img_dim, &rank_);
    call(fits_get_img_size, static_cast<int>(lengths_.size()), lengths_.data());
    return rank_ >= 2 && std::ranges::min(lengths_) > 0;
  }

  void move_on() {
    require_whole();
    int status = 0;
    if (fits_movrel_hdu(file_.get(), 1, nullptr, &status) == END_OF_FILE) throw file_error(path_, "holds no image");
    check(status);
  }

  void require_whole() const {
    LONGLONG end = 0;
    call(fits_get_hduaddrll, nullptr, nullptr, &end);
    const LONGLONG size = file_->Fptr->filesize;  // Of a gzip file, when unpacked.
    if (size >= end) return;
    throw file_error(path_, "is truncated: it has " + std::to_string(size) + " bytes, and its header calls for " +
                                std::to_string(end));
  }

  std::filesystem::path path_;
  descriptor descriptor_;
  std::unique_ptr<fitsfile, void (*)(fitsfile*)> file_{nullptr, close};
  int rank_ = 0;
  axes lengths_{};
  saccade::shape<float> shape_;
};

}  // namespace detail

/// Reads the first image or cube in a FITS file as a batch; it may be compressed by tiles or by gzip. BSCALE and BZERO
/// are applied, BLANK and infinity become NaN, and the file's first row is y = 0. `path` is only ever a file's name.
/// Throws file_error if there is no image, or it is truncated or passes a limit.
inline image<float> read_fits(const std::filesystem::path& path) {
  return detail::read_batch(path, detail::fits_file{path});
}

}  // namespace saccade::io

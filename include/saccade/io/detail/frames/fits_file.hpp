// An open FITS file, through CFITSIO. Internal.
#pragma once

#include <fitsio.h>
#include <zlib.h>

#include <array>
#include <memory>

#include "saccade/io/detail/frames/batches.hpp"
#include "saccade/io/detail/posix.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

/// Its members speak of the current header and data unit (HDU). Every failure is a file_error.
class fits_file {
 public:
  explicit fits_file(const std::filesystem::path& path)
      : path_(path), descriptor_(open_to_read(path)), size_(size_of(path, descriptor_)) {
    const std::string lead = read_at(path_, descriptor_, 0, 6);
    if (lead.empty()) throw file_error(path_, "is empty");
    const bool is_packed = lead.starts_with("\x1f\x8b");
    if (lead != "SIMPLE" && !is_packed) throw file_error(path_, "is not a FITS file");
    if (is_packed || size_ % block != 0) unpack();
    // CFITSIO never sees the name. Even fits_open_diskfile expands "~", and takes ".Z" anywhere for a compression.
    const std::string name = "/dev/fd/" + std::to_string(copy_ ? ::fileno(copy_.get()) : descriptor_.number());
    fitsfile* file = nullptr;
    int status = 0;
    fits_open_diskfile(&file, name.c_str(), READONLY, &status);
    file_.reset(file);
    check(status);
  }

  /// Calls a function of CFITSIO with the file, these arguments, and a status.
  void call(auto function, auto... arguments) const {
    int status = 0;
    function(file_.get(), arguments..., &status);
    check(status);
  }

  /// Counts from 0. Returns false past the last one.
  bool move_to(int unit) const {
    int status = 0;
    if (fits_movabs_hdu(file_.get(), unit + 1, nullptr, &status) == 0) return true;
    if (status != END_OF_FILE && status != UNKNOWN_REC && status != NO_XTENSION) check(status);
    return false;
  }

  /// A keyword's value without its quotes, or an empty text.
  std::string text(const char* key) const {
    std::array<char, FLEN_VALUE> value{};
    int status = 0;
    return fits_read_key_str(file_.get(), key, value.data(), nullptr, &status) == 0 ? value.data() : "";
  }

  /// All cards. Those of a compressed image are as they were before.
  std::string header() const {
    char* cards = nullptr;
    int count = 0;
    call(fits_convert_hdr2str, 1, nullptr, 0, &cards, &count);
    const std::unique_ptr<char, decltype(&std::free)> owner{cards, std::free};
    return cards;
  }

  bool is_compressed() const {
    int status = 0;
    return fits_is_compressed_image(file_.get(), &status) != 0;
  }

  /// Throws unless all the data are there. The padding after them need not be.
  void require_whole() const {
    const auto number = [&](const std::string& key, double otherwise) {
      return parse_number(text(key.c_str())).value_or(otherwise);
    };
    const auto rank = static_cast<int>(clamp(number("NAXIS", 0), 0.0, 999.0));
    double samples = rank > 0 ? 1 : 0;
    for (int axis = 1; axis <= rank; ++axis) samples *= number("NAXIS" + std::to_string(axis), 0);
    LONGLONG start = 0;
    call(fits_get_hduaddrll, nullptr, &start, nullptr);
    const double end =
        static_cast<double>(start) + std::fabs(number("BITPIX", 8)) / 8 * (samples + number("PCOUNT", 0));
    if (samples == 0 || static_cast<double>(size_) >= end) return;
    throw file_error(path_, "is truncated: it has " + std::to_string(size_) + " bytes, and its header calls for " +
                                format_number(end));
  }

 private:
  static constexpr std::int64_t block = 2880;

  struct closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
    void operator()(gzFile file) const { gzclose(file); }
    void operator()(fitsfile* file) const {
      int status = 0;
      fits_close_file(file, &status);
    }
  };

  /// CFITSIO reads only whole blocks, and only the first member of a gzip file. So it gets a copy without those faults.
  void unpack() {
    const std::unique_ptr<gzFile_s, closer> source{gzopen(path_.c_str(), "rb")};
    copy_.reset(std::tmpfile());
    on_file(path_, "unpacked", [&] {
      if (!source || !copy_) throw std::system_error(errno, std::generic_category());
      std::array<char, 1 << 16> bytes;
      size_ = 0;
      for (int count = 0; (count = gzread(source.get(), bytes.data(), bytes.size())) > 0; size_ += count) {
        const std::string_view part{bytes.data(), static_cast<std::size_t>(count)};
        if (size_ == 0 && !part.starts_with("SIMPLE")) throw file_error(path_, "is not a FITS file");
        if (size_ > 8 * max_file_samples) throw file_error(path_, "unpacks to more than the limit of 128 GiB");
        write_all(::fileno(copy_.get()), part);
      }
      write_all(::fileno(copy_.get()), std::string(static_cast<std::size_t>((block - size_ % block) % block), 0));
    });
    int fault = Z_OK;
    gzerror(source.get(), &fault);
    if (fault != Z_OK || size_ < block) throw file_error(path_, "is truncated or damaged");
  }

  void check(int status) const {
    if (status == 0) return;
    std::array<char, FLEN_STATUS> reason{};
    fits_get_errstatus(status, reason.data());
    const bool cut = status == END_OF_FILE || status == READ_ERROR;
    throw file_error(path_, std::string(cut ? "is truncated: " : "cannot be read as FITS: ") + reason.data());
  }

  std::filesystem::path path_;
  descriptor descriptor_;
  std::int64_t size_;  ///< When unpacked.
  std::unique_ptr<std::FILE, closer> copy_;
  std::unique_ptr<fitsfile, closer> file_;
};

}  // namespace saccade::io::detail

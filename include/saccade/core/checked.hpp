// Parameters that say what is wrong with an argument. Left to itself, a compiler says only that no call matches.
#pragma once

#include "saccade/core/views.hpp"

namespace saccade {

SACCADE_DETAIL_MISTAKE(wrong_pixels,
                       "this image has another pixel type than the call takes; build the algorithm from the image's "
                       "shape(), or convert the image")
SACCADE_DETAIL_MISTAKE(
    wrong_evidence,
    "this call takes evidence, or frames of floats; give 8-bit and 16-bit frames to a preparation first")
SACCADE_DETAIL_MISTAKE(
    wrong_entries,
    "this list holds another type of entry than the call takes; for RANSAC it must hold the model's datum")
SACCADE_DETAIL_MISTAKE(not_a_list, "this call takes a list, which make_list gives, and not a buffer or an image")
SACCADE_DETAIL_MISTAKE(const_target, "the call writes to this argument, but it is const")

namespace detail {

/// Puts both types into the compiler's message.
template <class Given, class Needed>
struct given_and_needed;

template <class View>
concept is_list = requires(const View& view) { view.counts(); };
template <class Given, class Needed>
concept holds_the_same =
    std::same_as<typename Given::value_type, typename Needed::value_type> && is_list<Given> == is_list<Needed>;
template <class View>
concept is_evidence = requires(const View& view) { view.has_weights(); };
template <class T, class View>
concept in_other_memory = !std::same_as<typename std::remove_cvref_t<T>::memory_space, typename View::memory_space>;

template <class Given, class Needed, class Both = given_and_needed<Given, Needed>>
using mismatch = std::conditional_t<
    holds_the_same<Given, Needed>, const_target<Both>,
    std::conditional_t<is_list<Needed>, std::conditional_t<is_list<Given>, wrong_entries<Both>, not_a_list<Both>>,
                       std::conditional_t<is_evidence<Needed>, wrong_evidence<Both>, wrong_pixels<Both>>>>;

}  // namespace detail

/// A parameter that is a `View`, and takes whatever converts to one. An image or a list of another type is a compile
/// error whose first lines name the mistake.
template <class View>
struct checked : View {
  using View::View;
  checked() = default;

  template <std::convertible_to<View> Given>
    requires(!detail::in_other_memory<Given, View>)
  checked(Given&& given)
      : View(as_view(std::forward<Given>(given))) {}  // NOLINT(bugprone-forwarding-reference-overload)

  template <viewable Given>
    requires(!std::convertible_to<Given, View>)
  checked(Given&& /*given*/) {  // NOLINT(bugprone-forwarding-reference-overload)
    static_assert(detail::mismatch<view_of<Given>, View>::value);
  }

 private:
  static View as_view(const View& view) { return view; }
};

}  // namespace saccade

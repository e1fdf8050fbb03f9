#include "actors/streams/reports/case_text.hpp"

#include <algorithm>

#include "config/wording.hpp"

namespace drover {

bool CaseText::is_blank() const { return wording::trim(kept_).empty(); }

std::string CaseText::masked(const Mask& mask) const {
  if (kept_.empty()) {
    return {};
  }
  std::string text = mask(kept_);
  if (room() == 0) {
    // What was kept may end in half a secret, and masks that shorten the text could draw that in
    // under the limit. So only what stems from before the limit stays.
    const std::string start = mask(wording::cut_text(kept_, limit_));
    const auto shared = std::ranges::mismatch(text, start).in1 - text.begin();
    text.resize(wording::cut_text(text, static_cast<std::size_t>(shared)).size());
  }
  if (!wording::is_utf8(text)) {  // A binary secret has matched a part of a character.
    text = wording::escape(text);
  }
  text.resize(wording::cut_text(text, limit_).size());
  return text;
}

}  // namespace drover

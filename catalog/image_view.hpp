#pragma once

#include <string_view>

#include "kerncat/view.hpp"

namespace kerncat {

/// Throws unless each axis of a view of an image runs along the image's channels, columns, rows or layers.
void check_image_view(const View& view, std::string_view name);

}  // namespace kerncat

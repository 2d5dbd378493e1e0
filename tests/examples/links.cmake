# Fails if the program WITHOUT holds any of the server or of Vulkan. The program WITH shows that the search finds them.
foreach(mark IN ITEMS vkGetInstanceProcAddr "the Prepared is empty")
  file(STRINGS ${WITH} in_with REGEX ${mark})
  file(STRINGS ${WITHOUT} in_without REGEX ${mark})
  if(NOT in_with OR in_without)
    message(FATAL_ERROR "'${mark}' should be in ${WITH} and not in ${WITHOUT}")
  endif()
endforeach()

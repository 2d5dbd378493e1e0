#pragma once

// All of kerncat. Link kerncat_server.

#include "kerncat/offline.hpp"
#include "kerncat/server.hpp"

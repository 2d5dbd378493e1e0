#pragma once

// All of kerncat. Link kerncat::kerncat.

#include "kerncat/offline.hpp"
#include "kerncat/resolver.hpp"
#include "kerncat/server.hpp"
#include "kerncat/tune.hpp"

#pragma once

// All of kerncat that needs no device: catalogs, queries, matching and planning. Link kerncat::query.

#include "kerncat/builtin.hpp"
#include "kerncat/error.hpp"
#include "kerncat/match.hpp"
#include "kerncat/pipeline.hpp"
#include "kerncat/program.hpp"
#include "kerncat/queries.hpp"
#include "kerncat/yuv.hpp"

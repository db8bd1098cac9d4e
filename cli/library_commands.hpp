#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace clstats::cli {

/// link, tag, index, subset and check.
void add_library_commands(CLI::App& app);

}  // namespace clstats::cli

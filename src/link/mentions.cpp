#include "link/mentions.hpp"

#include <algorithm>

namespace clstats::link {
namespace {

using Role = Mention::Role;

/// Whether a name after this word is used, and not declared.
bool leads_to_use(std::string_view word) {
  return is_one_of(word, {"return", "else", "do", "case", "goto", "sizeof", "struct", "union", "enum", "const",
                          "volatile", "__global", "global", "__local", "local", "__constant", "constant", "__private"});
}

bool is_member_access(std::string_view text) { return text == "." || text == "->"; }

class MentionScanner {
 public:
  MentionScanner(std::span<const Token> tokens, const Macros& macros) : macros_(macros) {
    for (auto token = tokens.begin(); token != tokens.end(); ++token) {
      if (token->kind != TokenKind::Directive) {
        code_.push_back(*token);
        continue;
      }
      const bool is_condition = token->is_condition(), is_pragma = token->keyword() == "pragma";
      is_conditional_ |= is_condition;
      for (; token->kind != TokenKind::DirectiveEnd; ++token)
        if (token->is_identifier() && (is_condition || is_pragma))
          mentions_.push_back({token->text, false, Role::Condition, token->line});
    }
  }

  std::vector<Mention> run() {
    for (std::size_t i = 0; i < code_.size(); ++i) {
      if (!code_[i].is_identifier()) {
        read_punctuation(i);
      } else if (!is_member_access(before(i))) {
        read_name(i);
      }
    }
    return std::move(mentions_);
  }

 private:
  struct Bracket {
    bool in_macro_call = false, in_block = false;
    bool lists_variables = false;  ///< A comma here is followed by another declared name.
    bool takes_declarations = true;
    std::size_t outer_locals = 0;
  };

  std::string_view before(std::size_t i, std::size_t by = 1) const { return i >= by ? code_[i - by].text : ""; }
  std::string_view after(std::size_t i) const { return i + 1 < code_.size() ? code_[i + 1].text : ""; }

  void read_punctuation(std::size_t i) {
    const std::string_view text = code_[i].text;
    if (code_[i].nesting_change() > 0) {
      const bool calls_macro = text == "(" && (macros_.contains(before(i)) || before(i) == "__attribute__");
      open_.push_back({.in_macro_call = open_.back().in_macro_call || calls_macro,
                       .in_block = open_.back().in_block || text == "{",
                       .takes_declarations = text == "{" || before(i) == "for",
                       .outer_locals = locals_.size()});
    } else if (code_[i].nesting_change() < 0 && open_.size() > 1) {
      if (text == "}") forget_locals(open_.size() == 2 ? 0 : open_.back().outer_locals);
      open_.pop_back();
    } else if (text == ";") {
      open_.back().lists_variables = false;
      if (open_.size() == 1) forget_locals(0);
    }
    if (open_.size() == 1 && (text == "=" || text == ";")) in_initialiser_ = text == "=";
  }

  void forget_locals(std::size_t kept) {
    for (; locals_.size() > kept; locals_.pop_back()) --times_local_[locals_.back()];
  }

  bool is_declared_at(std::size_t i) const {
    if (!is_one_of(after(i), {"=", ";", ",", ")", "["})) return false;
    std::size_t stars = 0;
    while (before(i, stars + 1) == "*") ++stars;
    const std::string_view lead = before(i, stars + 1);
    if (lead == ",") return open_.back().lists_variables;
    if (i <= stars || !code_[i - stars - 1].is_identifier() || leads_to_use(lead)) return false;
    // Otherwise `a * b` is a product.
    return stars == 0 || !open_.back().in_block || is_one_of(lead, {"double", "float", "int", "long", "char", "void"});
  }

  void read_name(std::size_t i) {
    const std::string_view name = code_[i].text;
    Bracket& bracket = open_.back();
    if (open_.size() > 1 && is_declared_at(i)) {
      locals_.push_back(name);
      ++times_local_[name];
      bracket.lists_variables = bracket.takes_declarations;
    }
    // Outside any bracket, this is the name of the function being declared.
    const bool is_called = after(i) == "(" && (open_.size() > 1 || in_initialiser_ || has_parameters(name));
    Role role = is_called && !is_conditional_ && bracket.in_block ? Role::Call : Role::Value;
    if (bracket.in_macro_call) role = Role::MacroText;
    if (const auto local = times_local_.find(name); !is_called && local != times_local_.end() && local->second > 0)
      role = Role::Local;
    // A macro can call a function that it is merely given the name of.
    mentions_.push_back({name, is_called || role == Role::MacroText, role, code_[i].line});
  }

  bool has_parameters(std::string_view name) const {
    const auto macro = macros_.find(name);
    return macro != macros_.end() && macro->second.has_parameters;
  }

  const Macros& macros_;
  std::vector<Token> code_;
  bool is_conditional_ = false, in_initialiser_ = false;
  std::vector<Bracket> open_ = {Bracket{}};
  std::vector<std::string_view> locals_;
  std::unordered_map<std::string_view, int> times_local_;
  std::vector<Mention> mentions_;
};

}  // namespace

std::vector<Mention> find_mentions(std::span<const Token> tokens, const Macros& macros) {
  return MentionScanner(tokens, macros).run();
}

std::vector<Mention> find_mentions(const Define& define) {
  Names parameters;
  for (const Token& token : define.parameters) parameters.insert(token.text);
  std::vector<Mention> mentions;
  std::string_view before;
  for (const Token& token : define.body) {
    if (token.is_identifier() && !parameters.contains(token.text) && !is_member_access(before))
      mentions.push_back({token.text, true, Role::MacroText, token.line});
    before = token.text;
  }
  return mentions;
}

}  // namespace clstats::link

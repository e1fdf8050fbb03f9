# Turns the help of one command into roff. The variable `command` names it, and is empty for drover
# itself.

function escaped(text,    result, i, letter) {
  for (i = 1; i <= length(text); i++) {
    letter = substr(text, i, 1)
    result = result (letter in escapes ? escapes[letter] : letter)
  }
  return "\\&" result
}

BEGIN {
  escapes["\\"] = "\\e"
  escapes["-"] = "\\-"
  escapes["'"] = "\\(aq"
  escapes["`"] = "\\(ga"
  escapes["~"] = "\\(ti"
}

NR == 1 { summary = $0; next }

sub(/^Usage: /, "") {
  print (command == "" ? ".SH SYNOPSIS" : ".SS " escaped("drover " command))
  print "\\fB" escaped($0) "\\fR"
  print (command == "" ? ".SH DESCRIPTION" : ".PP")
  print escaped(summary)
  next
}

/^$/ || /^  -h,--help/ { next }

/^(Operands|Options|Commands):$/ { part = $0; next }

/^[^ ]/ { part = "example"; print ".PP\n" escaped($0); next }

part == "example" { print ".br\n" escaped($0); next }

part == "Commands:" { next }

# The meaning of a long option stands on a line of its own.
sub(/^   +/, "") { print escaped($0); next }

{
  sub(/^  /, "")
  gap = index($0 "  ", "  ")
  term = substr($0, 1, gap - 1)
  meaning = substr($0, gap)
  sub(/^ +/, "", meaning)
  print ".TP\n\\fB" escaped(term) "\\fR"
  if (meaning != "") print escaped(meaning)
}

END { if (command == "") print ".SH COMMANDS" }

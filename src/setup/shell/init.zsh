# Runs the commands that test, build or lint through `aictx run`. For the length of such a command,
# the shell's table of programs has aictx under its name. A path is not looked up there, and an earlier
# command of the line may empty the table by setting PATH, so those get a function instead.

__aictx_is_enabled() {
  local folder=$PWD
  while [[ -n $folder && $folder != $HOME ]]; do
    [[ -d $folder/.aictx || -d $folder/.git/aictx || -f $folder/.git ]] && return 0
    folder=${folder%/*}
  done
  return 1
}

__aictx_is_candidate() {
  case ${1##*/} in
    @PROGRAMS@) return 0 ;;
    @DRIVERS@) ;;
    *) [[ $1 == */* ]] && set -- $1 $1 || return 1 ;;
  esac
  case $2 in
    @WORDS@) return 0 ;;
  esac
  [[ "$2 " == "$1 "[tbc]' '* ]] ||
    [[ $1 == make && ($2 != *\ [^-0-9]* || $2 == 'make all'* || $2 == 'make -C'*) ]]
}

# In a function, zsh does not say that a program has crashed.
__aictx_run() {
  whence -p -- "$1" >/dev/null || { command "$@"; return }
  "$__aictx_program" run --auto -- "$@"
  local code=$?
  (( code < 132 || code > 139 )) || print -ru2 -- "zsh: signal $(builtin kill -l $code)  $*"
  return $code
}

# A path may name a folder, or a file that an earlier command of the line has yet to make.
__aictx_wrap() {
  local program=$1 is_first=$2
  if [[ $program != */* && -n $is_first ]]; then
    whence -p -- $program >/dev/null || return
    builtin hash -- $program=$__aictx_program
  elif [[ $program == */* && (-d $program || (-n $is_first && ! -x $program)) ]]; then
    return
  else
    functions[$program]="__aictx_run ${(q)program} \"\$@\""
  fi
  __aictx_wrapped+=($program)
}

# The third argument is the line with its aliases expanded.
__aictx_before() {
  emulate -L zsh
  local word program text moves is_first=1
  # A line that asks where a program is must get the true answer.
  [[ " $3" == *[^[:alnum:]_./-](which|whence|where|type|command\ -[vV])\ * ]] && return
  for word in ${(z)3} ';'; do
    case $word in
      ';' | '&&' | '||' | '|' | '|&' | '&' | '&|' | '&!' | '(' | ')' | '{' | '}')
        [[ $program == cd || $program == pushd ]] && moves=1
        if [[ -n $program ]] && (( ! $+functions[$program] )) &&
          __aictx_is_candidate $program "$text" && { [[ -n $moves ]] || __aictx_is_enabled } &&
          [[ -x $__aictx_program ]]; then
          __aictx_wrap $program "$is_first"
        fi
        [[ -n $program ]] && is_first=
        program= text= ;;
      *)
        if [[ -n $program ]]; then
          text+=" $word"
        elif [[ $word == PATH=* ]]; then
          is_first=
        elif [[ $word != ([A-Za-z_]*=*|if|then|else|elif|while|until|do|time|noglob|nocorrect|!) ]]; then
          program=${${(Q)word}/#\~\//$HOME/} text=$word
        fi ;;
    esac
  done
}

__aictx_after() {
  emulate -L zsh
  local program
  for program in $__aictx_wrapped; do
    [[ $functions[$program] == *'__aictx_run '* ]] && unfunction -- $program
    builtin unhash -- $program && builtin hash -- $program
  done 2>/dev/null
  __aictx_wrapped=()
}

if [[ -o interactive ]]; then
  export AICTX_SHELL=zsh
  typeset -g __aictx_program=@AICTX@
  typeset -ga __aictx_wrapped
  autoload -Uz add-zsh-hook
  add-zsh-hook preexec __aictx_before
  add-zsh-hook precmd __aictx_after
fi

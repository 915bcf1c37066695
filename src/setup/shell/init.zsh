# Runs the commands that test, build or lint through `aictx run`. For the length of such a command,
# the shell's table of programs has aictx under its name. A path is not looked up there, so it gets
# a function instead.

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
  [[ $1 == make && $2 != *\ [^-0-9]* || $2 == 'make all'* ]]
}

# The third argument is the line with its aliases expanded.
__aictx_before() {
  emulate -L zsh
  local word program text moves
  for word in ${(z)3} ';'; do
    case $word in
      ';' | '&&' | '||' | '|' | '|&' | '&' | '&|' | '&!' | '(' | ')' | '{' | '}')
        [[ $program == cd || $program == pushd ]] && moves=1
        if [[ -n $program ]] && (( ! $+functions[$program] )) &&
          __aictx_is_candidate $program "$text" && { [[ -n $moves ]] || __aictx_is_enabled } &&
          { [[ $program == */* ]] || whence -p -- $program } >/dev/null &&
          [[ -x $__aictx_program ]]; then
          __aictx_wrapped+=($program)
          case $program in
            */*) functions[$program]="${(q)__aictx_program} run --auto -- ${(q)program} \"\$@\"" ;;
            *) hash -- $program=$__aictx_program ;;
          esac
        fi
        program= text= ;;
      *)
        if [[ -n $program ]]; then
          text+=" $word"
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
    case $program in
      */*) unfunction -- $program ;;
      *) unhash -- $program && hash -- $program ;;
    esac 2>/dev/null
  done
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

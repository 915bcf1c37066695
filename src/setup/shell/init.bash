# Runs the commands that test, build or lint through `aictx run`. For the length of such a command,
# the shell's table of programs has aictx under its name. A path is not looked up there, nor a command
# that sets PATH, so those get a function instead.

__aictx_is_enabled() {
  local folder=$PWD
  while [[ $folder && $folder != "${HOME-}" ]]; do
    [[ -d $folder/.aictx || -d $folder/.git/aictx || -f $folder/.git ]] && return 0
    folder=${folder%/*}
  done
  return 1
}

__aictx_is_candidate() {
  case ${1##*/} in
    @PROGRAMS@) return 0 ;;
    @DRIVERS@) ;;
    *) [[ $1 == */* ]] && set -- "$1" "$1" || return 1 ;;
  esac
  case $2 in
    @WORDS@) return 0 ;;
  esac
  [[ "$2 " == "$1 "[tbc]' '* ]] ||
    [[ $1 == make && ($2 != *\ [!-0-9]* || $2 == 'make all'* || $2 == 'make -C'*) ]]
}

# The arguments are spelled out, since `jobs` shows them.
__aictx_run() {
  local words
  printf -v words ' %q' "$@"
  eval "\"\$__aictx_program\" run --auto --$words"
}

__aictx_before() {
  if [[ ${__aictx_wrapped-} ]]; then
    unset -f -- "$__aictx_wrapped"
    builtin hash -d -- "$__aictx_wrapped" 2>/dev/null || :
    __aictx_wrapped=
  fi
  local line=$BASH_COMMAND program
  while [[ ${line%% *} == [A-Za-z_]*=* && $line == *' '* ]]; do
    case ${line#*=} in
      \"*\"\ *) line=${line#*=\"*\" } ;;
      \$\(*\)\ *) line=${line#*\) } ;;
      \'*\'\ *) line=${line#*=\'*\' } ;;
      *) line=${line#* } ;;
    esac
  done
  line=${line#\\}
  program=${line%% *}
  [[ $program == \~/* ]] && program=$HOME${program#\~}
  if [[ $program != *[!A-Za-z0-9_./+-]* && -z ${COMP_LINE-} ]] &&
    __aictx_is_candidate "$program" "$line" && __aictx_is_enabled &&
    ! declare -F -- "$program" >/dev/null && type -P -- "$program" >/dev/null &&
    [[ -x $__aictx_program && -o hashall && ! -o posix ]]; then
    __aictx_wrapped=$program
    if [[ $program == */* || " $BASH_COMMAND" == *' PATH='* ]]; then
      eval "function $program { __aictx_run $program \"\$@\"; }"
    else
      builtin hash -p "$__aictx_program" -- "$program"
    fi
  fi
  return 0
}

# Another program's trap can be seen only outside functions and sourced files. So ours is added to
# it at the first prompt. Its last argument keeps `$_` as it was.
__aictx_install() {
  local status=$1 index
  for index in "${!PROMPT_COMMAND[@]}"; do
    PROMPT_COMMAND[index]=${PROMPT_COMMAND[index]//"$__aictx_installer"/:}
  done
  eval "set -- $2"
  __aictx_trap=${3-}
  # shellcheck disable=SC2016
  [[ $__aictx_trap == *__aictx_before* ]] || __aictx_trap+=$'\n''__aictx_before "$_"'
  return "$status"
}

if [[ $- == *i* ]]; then
  export AICTX_SHELL=bash
  __aictx_program=@AICTX@
  # shellcheck disable=SC2016
  __aictx_installer='__aictx_install "$?" "$(trap -p DEBUG)"; trap -- "$__aictx_trap" DEBUG'
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    # The first place is left to those who take the variable for a string.
    PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}
    PROMPT_COMMAND+=("$__aictx_installer")
  else
    PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}$'\n'$__aictx_installer
  fi
fi

# Runs the commands that test, build or lint through `aictx run`. Just before such a command, a
# function of its name is defined, and just after it that is removed. A function cannot be named
# like a path, so a line with such a command is changed when Enter is pressed.

function __aictx_is_enabled
    set -l folder $PWD
    while test -n "$folder" -a "$folder" != "$HOME"
        test -d $folder/.aictx -o -d $folder/.git/aictx -o -f $folder/.git; and return 0
        set folder (string replace -r '/[^/]*$' '' -- $folder)
    end
    return 1
end

function __aictx_is_candidate -a program text
    switch (string replace -r '.*/' '' -- $program)
        case @PROGRAMS@
            return 0
        case @DRIVERS@
        case '*'
            string match -q '*/*' -- $program; or return 1
            set text $program
    end
    switch $text
        case @WORDS@
            return 0
    end
    string match -qr '^make( +[-0-9]\S*| +all)* *$' -- $text
end

# Adds the commands of a line that may test, build or lint to `__aictx_found`.
function __aictx_add -a line is_alias
    set -l start '(?:^|[;|&\n])\s*(?:(?:and|or|not|time|begin|if|while|\w+=(?:"[^"]*"|\'[^\']*\'|\S*))\s+)*'
    set -l unquoted '(?:"[^"]*"|\'[^\']*\')(*SKIP)(*FAIL)|'
    for text in (string match -rag -- $unquoted$start'([\w./+~-][^;|&\n]*)' $line)
        set -l words (string split -m1 ' ' -- $text)
        if __aictx_is_candidate $words[1] $text
            set -a __aictx_found $text
        else if test -z "$is_alias"; and functions -q -- $words[1]
            # An alias is a function, whose description has its text.
            set -l meaning (functions -Dv -- $words[1] | string replace -rf '^alias \S+?[ =]' '')
            __aictx_add "$meaning $words[2]" yes
        end
    end
end

function __aictx_find -a line
    set -g __aictx_found
    __aictx_add $line
    set -q __aictx_found[1]; and test -x $__aictx_program; or return 1
    __aictx_is_enabled; or string match -qr '\bcd ' -- $line
end

function __aictx_before --on-event fish_preexec -a line
    if set -q __aictx_typed
        builtin history delete --exact --case-sensitive -- $line
        builtin history append -- $__aictx_typed
        set -e __aictx_typed
    end
    # A function cannot run in the background.
    string match -qr '[^&>|]&(\s|$)' -- $line; and return
    __aictx_find "$line"; or return
    for program in (string split -f1 ' ' -- $__aictx_found)
        if not string match -q '*/*' -- $program; and not functions -q -- $program; and command -q -- $program
            set -ga __aictx_wrapped $program
            # The arguments are spelled out, since `jobs` shows them.
            eval "function $program; eval \$__aictx_name run --auto -- $program (string escape -- \$argv); end"
        end
    end
end

function __aictx_after --on-event fish_postexec
    set -q __aictx_wrapped[1]; and functions -e -- $__aictx_wrapped
    set -g __aictx_wrapped
end

function __aictx_enter
    set -l typed (commandline | string collect)
    string match -q '*/*' -- $typed; and commandline --is-valid; and __aictx_find $typed; or return 0
    set -l line $typed
    for text in (string match -r '^[^\s]*/.*' -- $__aictx_found)
        set line (string replace -- $text "$__aictx_name run --auto -- $text" $line | string collect)
    end
    test "$line" = "$typed"; and return 0
    # Only fish 4 can add the typed line to the history. One that starts with a space stays out.
    if not string match -q '3.*' -- $version; and not string match -q ' *' -- $typed
        set -g __aictx_typed $typed
    end
    commandline -r -- $line
end

# Other programs bind Enter too, so this waits for the first prompt and keeps what they have bound.
function __aictx_bind --on-event fish_prompt
    functions -e __aictx_bind
    for mode in default insert
        set -l bound (bind -M $mode \r 2>/dev/null)[-1]
        if test -n "$bound"; and not string match -q '*__aictx_enter*' -- $bound
            eval (string replace -r -- '^bind( --preset)?((?: -[Mm] \S+)* \S+)' 'bind$2 __aictx_enter' $bound)
        end
    end
end

status is-interactive; and set -gx AICTX_SHELL fish
set -g __aictx_program @AICTX@
set -g __aictx_name (command -q aictx; and echo aictx; or string escape -- $__aictx_program)

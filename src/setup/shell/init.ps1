# Runs the commands that test, build or lint through `aictx run`. Each line that is typed gets that
# prefix after the line editor has put it in its history. A function in the program's place would
# lose `--` and `$?`. This script is for Windows PowerShell 5.1 and for PowerShell 7.

$global:__aictx_program = [uri]::UnescapeDataString('@AICTX@')

function global:__aictx_is_enabled {
    if ($PWD.Provider.Name -ne 'FileSystem') { return $false }
    $folder = $PWD.ProviderPath
    while ($folder -and $folder -ne $HOME) {
        if ([IO.Directory]::Exists("$folder/.aictx") -or [IO.Directory]::Exists("$folder/.git/aictx") -or
            [IO.File]::Exists("$folder/.git")) { return $true }
        $folder = [IO.Path]::GetDirectoryName($folder)
    }
    $false
}

function global:__aictx_is_candidate([string] $program, [string] $text) {
    $name = $program -replace '^.*[\\/]' -replace '\.(exe|cmd|bat)$'
    if ($name -match '^(@PROGRAMS@)$') { return $true }
    if ($name -notmatch '^(@DRIVERS@)$') {
        if ($program -notmatch '[\\/]' -or $name -eq 'aictx') { return $false }
        $text = $program
    }
    $text -match '@WORDS@|^make( +[-0-9]\S*| +all| +-C +\S+)* *$|^\S+ [tbc]( |$)'
}

function global:__aictx_quote([string] $text) {
    "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text) + "'"
}

# The program that a command starts, as aictx is to be given it, if that may test, build or lint.
function global:__aictx_program_of($command, [bool] $isFirst) {
    $program = $command.GetCommandName()
    if (-not $program -or $command.InvocationOperator -eq 'Dot') { return }
    $rest = $command.Extent.Text.Substring($command.CommandElements[0].Extent.EndOffset - $command.Extent.StartOffset)
    $typed = $command.CommandElements[0].Extent.Text
    $lookUp = $ExecutionContext.InvokeCommand
    $alias = $lookUp.GetCommand($program, 'Alias')
    if ($alias) {
        $program = $alias.Definition
        $typed = __aictx_quote $program
    }
    if ($program -match '^~|\.ps1$' -or -not (__aictx_is_candidate $program "$program$rest")) { return }
    $found = $lookUp.GetCommand($program, 'All')
    # An earlier command of the line may make the file, or put it on the path.
    if (-not $found) {
        if (-not $isFirst) { $typed }
        return
    }
    # npm and its like come as a script, with a batch file beside it that does the same.
    if ($found.CommandType -eq 'Application' -or ($found.CommandType -eq 'ExternalScript' -and
            [IO.File]::Exists([IO.Path]::ChangeExtension($found.Path, 'cmd')))) { $typed }
}

function global:__aictx_rewrite([string] $line) {
    if (-not [IO.File]::Exists($global:__aictx_program)) { return $line }
    if ($line -notmatch '\b(cd|sl|pushd|(Set|Push)-Location) ' -and -not (__aictx_is_enabled)) { return $line }
    $problems = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($line, [ref] $null, [ref] $problems)
    # A function or a script block may be kept, and run when aictx is gone.
    $commands = @($tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $false))
    if ($problems -or $line -match '\bfunction ') { return $line }
    # From the end, so that the offsets of the earlier commands stay true.
    for ($index = $commands.Count - 1; $index -ge 0; $index--) {
        $command = $commands[$index]
        $program = __aictx_program_of $command ($index -eq 0)
        if (-not $program) { continue }
        $onPath = $ExecutionContext.InvokeCommand.GetCommand('aictx', 'All')
        $own = if ($onPath -and $onPath.Source -eq $global:__aictx_program) { 'aictx' }
        else { '& ' + (__aictx_quote $global:__aictx_program) }
        $line = $line.Substring(0, $command.Extent.StartOffset) + "$own run --auto '--' $program" +
        $line.Substring($command.CommandElements[0].Extent.EndOffset)
    }
    $line
}

# Only an interactive shell has this function. Other programs wrap it too, so what is there is kept.
& {
    if (-not (Test-Path Function:PSConsoleHostReadLine)) { return }
    $env:AICTX_SHELL = 'powershell'
    $readLine = $function:PSConsoleHostReadLine
    if ("$readLine".Contains('__aictx_rewrite')) { return }
    $function:global:PSConsoleHostReadLine = {
        $line = & $readLine
        try { __aictx_rewrite $line } catch { $line }
    }.GetNewClosure()
}

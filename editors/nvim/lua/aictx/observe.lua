--- Passes what commands print to the server, which decides what it means.
local server = require('aictx.server')

local M = {}

--- How much of each end of a long output is sent.
local END_BYTES = 2 * 1024 * 1024
--- How each shell names the status of a pipe's first command. `:make` itself sees only that of `tee`.
local FIRST_STATUS = { bash = '${PIPESTATUS[0]}', zsh = '$pipestatus[1]', fish = '$pipestatus[1]' }

---@param run { repo: string, command: string, output: string, exit_code?: integer }
local function send(run)
  if #run.output > 2 * END_BYTES then
    run.output = run.output:sub(1, END_BYTES) .. '\n' .. run.output:sub(-END_BYTES)
  end
  server.request('aictx/observe', run, server.tell_of_fix, function() end)
end

---@param path string
---@return string?
local function read(path)
  return vim.fn.filereadable(path) == 1 and vim.fn.readblob(path) or nil
end

--- Names the file that `:make` writes its output to, and reads it before Neovim removes it.
---@param group integer
---@param name 'make'|'lmake'
local function before_make(group, name)
  local makeef, shellpipe, folder = vim.o.makeef, vim.o.shellpipe, vim.fn.getcwd()
  local output, status = vim.fn.tempname(), vim.fn.tempname()
  local first_status = vim.endswith(shellpipe, 'tee') and FIRST_STATUS[vim.fs.basename(vim.o.shell)]
  vim.o.makeef = output
  if first_status then
    vim.o.shellpipe = ('%s %%s; echo %s >%s'):format(shellpipe, first_status, status)
  end
  local after = vim.api.nvim_create_autocmd('QuickFixCmdPost', {
    group = group,
    pattern = name,
    once = true,
    callback = function()
      vim.o.makeef, vim.o.shellpipe = makeef, shellpipe
      local list = name == 'make' and vim.fn.getqflist({ title = 0 }) or vim.fn.getloclist(0, { title = 0 })
      local command = vim.trim(list.title:sub(2))
      send({
        repo = folder,
        command = command,
        output = read(output) or '',
        exit_code = tonumber(read(status)),
      })
      os.remove(status)
    end,
  })
  -- An interrupted `:make` has no event.
  vim.api.nvim_create_autocmd('SafeState', {
    group = group,
    once = true,
    callback = function()
      if pcall(vim.api.nvim_del_autocmd, after) and vim.o.makeef == output then
        vim.o.makeef, vim.o.shellpipe = makeef, shellpipe
      end
    end,
  })
end

---@param is_wanted boolean
function M.watch_make(is_wanted)
  local group = vim.api.nvim_create_augroup('aictx.observe', {})
  vim.api.nvim_create_autocmd('QuickFixCmdPre', {
    group = group,
    pattern = { 'make', 'lmake' },
    callback = function(event)
      if is_wanted and server.root_of(vim.fn.getcwd(), { '.aictx' }) then
        before_make(group, event.match)
      end
    end,
  })
end

--- The terminal buffer of the last command that ended.
---@type integer?
local finished

--- Enters an empty buffer below. It replaces the last command's output, if that is still shown.
local function open_split()
  local window = finished and vim.fn.bufwinid(finished) or -1
  if window == -1 then
    return vim.cmd('botright 12new')
  end
  vim.api.nvim_set_current_win(window)
  vim.bo.bufhidden = 'wipe'
  vim.cmd.enew()
end

--- Runs a shell command in a terminal below.
---@param command string
---@param folder? string The default is the current folder.
function M.run(command, folder)
  folder = folder or vim.fn.getcwd()
  local status = server.status()
  if status and not status.enabled then
    server.warn('nothing is recorded until you run :Aictx enable')
  end
  local origin = vim.api.nvim_get_current_win()
  open_split()
  local buffer = vim.api.nvim_get_current_buf()
  local follow, unfinished = server.follow(command, folder), ''
  vim.fn.jobstart(command, {
    cwd = folder,
    term = true,
    on_stdout = function(_, lines)
      -- A message holds whole characters, so one that may be incomplete waits for the next.
      local text = unfinished .. table.concat(lines, '\n')
      unfinished = text:sub(-4):match('[\194-\244][\128-\191]*$') or ''
      follow({ output = text:sub(1, #text - #unfinished) })
    end,
    on_exit = function(_, code)
      finished = buffer
      follow({ output = unfinished, ended = true, exit_code = code })
    end,
  })
  -- With its cursor at the end, a terminal follows the output.
  vim.cmd('normal! G')
  vim.api.nvim_set_current_win(origin)
end

return M

--- A repository's memory, at the function it concerns. See `:help aictx`.
local M = {}

---@class aictx.Options
---@field cmd? string The program to run.
---@field observe_make? boolean Whether to learn from `:make`.
---@field settings? table The server's settings.

--- A later call changes the options, with no restart.
---@param options? aictx.Options
function M.setup(options)
  if vim.fn.has('nvim-0.12') == 0 then
    return vim.notify('aictx needs Neovim 0.12 or later.', vim.log.levels.WARN)
  end
  options = options or {}
  local commands = require('aictx.commands')
  vim.api.nvim_create_user_command('Aictx', commands.run, {
    nargs = '*',
    complete = commands.complete,
    desc = 'What this repository remembers',
  })
  require('aictx.observe').watch_make(options.observe_make ~= false)
  require('aictx.server').setup(options.cmd or 'aictx', options.settings or {}, require('aictx.story').show)
end

--- The active task and the open failures, escaped for 'statusline'. Empty with nothing to say.
---@return string
function M.statusline()
  local status = require('aictx.server').status()
  if not status then
    return ''
  end
  local parts = {}
  if status.active_task then
    local task = vim.fn.strcharpart(status.active_task, 0, 40)
    table.insert(parts, task .. (task == status.active_task and '' or '…'))
  end
  if status.open_failures > 0 then
    table.insert(parts, '✗ ' .. status.open_failures)
  end
  return (table.concat(parts, ' '):gsub('%%', '%%%%'))
end

return M

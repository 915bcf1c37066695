--- Runs the language server beside whichever server a buffer has, and asks it things.
local M = {}

M.INSTALL = 'Install it as its docs/install.md says, or pass `cmd` to setup().'
M.program = 'aictx'

--- A server that keeps crashing is left alone.
local MOST_RESTARTS, RESTART_SECONDS = 4, 180

---@class aictx.Status
---@field repo string
---@field enabled boolean
---@field open_failures integer
---@field active_task? string

---@type table<integer, aictx.Status> By client.
local statuses = {}
---@type integer[]
local crashes = {}

---@param message string
function M.warn(message)
  vim.notify('aictx: ' .. message, vim.log.levels.WARN)
end

--- Says what fixed a failure last time, if it has been seen before.
---@param run { seen_before: table[] }
function M.tell_of_fix(run)
  local fix = run.seen_before[1] and run.seen_before[1].fix
  if type(fix) == 'table' then
    vim.notify('aictx: seen before. ' .. fix.summary)
  end
end

--- The nearest folder above `start` that holds a marker. The home folder has the user's own `.aictx`,
--- and does not count.
---@param start integer|string A buffer or a path.
---@param markers? string[]
---@return string?
function M.root_of(start, markers)
  local root = vim.fs.root(start, markers or { '.git', '.aictx' })
  -- On Windows the two may differ in their separators.
  return root and vim.fs.normalize(root) ~= vim.fs.normalize(vim.uv.os_homedir() or '') and root or nil
end

---@return boolean
local function is_installed()
  local is_found = vim.fn.executable(M.program) == 1
  if not is_found then
    vim.notify_once(('%s was not found. %s'):format(M.program, M.INSTALL), vim.log.levels.WARN)
  end
  return is_found
end

---@param code integer
---@param signal integer
---@param id integer
local function on_exit(code, signal, id)
  local had_started = statuses[id] ~= nil
  statuses[id] = nil
  if not had_started or (code == 0 and (signal == 0 or signal == 15)) then
    return
  end
  table.insert(crashes, 1, os.time())
  if os.time() - (crashes[MOST_RESTARTS + 1] or 0) > RESTART_SECONDS then
    vim.defer_fn(function()
      if vim.v.exiting == vim.NIL then
        vim.lsp.enable('aictx')
      end
    end, 100)
  end
end

---@param pattern string
---@param data table
local function announce(pattern, data)
  vim.api.nvim_exec_autocmds('User', { pattern = pattern, data = data, modeline = false })
end

--- Neovim 0.12 keeps the timer of a buffer's last edit after it has fired, and ignores requests to refresh
--- that buffer's lenses while it has one. No public function clears it without making the lenses flicker.
local function clear_lens_timers()
  for _, provider in pairs(require('vim.lsp._capability').all.codelens.active) do
    provider.timer = nil
  end
end

---@type table<string, lsp.Handler>
local handlers = {
  ['workspace/codeLens/refresh'] = function(...)
    -- These internals may be gone in a later version.
    pcall(clear_lens_timers)
    return vim.lsp.handlers['workspace/codeLens/refresh'](...)
  end,
  ['aictx/status'] = function(_, status, context)
    status.active_task = status.active_task ~= vim.NIL and status.active_task or nil
    statuses[context.client_id] = status
    announce('AictxStatus', status)
    vim.cmd.redrawstatus({ bang = true })
  end,
  ['aictx/closed'] = function() end,
  ['aictx/observed'] = function(_, run)
    M.tell_of_fix(run)
  end,
  ['aictx/changed'] = function(_, changed)
    announce('AictxChanged', changed)
  end,
}

--- A key that a later `setup` leaves out returns to its default.
local DEFAULTS = {
  lens = { kinds = vim.NIL, limit = vim.NIL },
  diagnostics = { mode = vim.NIL, severity = vim.NIL },
  history = vim.NIL,
  symbols = vim.NIL,
}

---@param program string
---@param settings table
---@param show fun(subject: aictx.Subject)
function M.setup(program, settings, show)
  M.program = vim.fs.normalize(program)
  settings = vim.tbl_deep_extend('force', DEFAULTS, settings)
  vim.lsp.config['aictx'] = {
    cmd = { M.program, 'lsp' },
    init_options = settings,
    root_dir = function(buffer, attach)
      local root = vim.api.nvim_buf_get_name(buffer) ~= '' and M.root_of(buffer)
      if root then
        attach(root)
      end
    end,
    commands = {
      ['aictx.show'] = function(command)
        show(command.arguments[1])
      end,
    },
    handlers = handlers,
    on_attach = function(_, buffer)
      vim.lsp.codelens.enable(true, { bufnr = buffer })
    end,
    on_exit = on_exit,
  }
  for _, client in ipairs(vim.lsp.get_clients({ name = 'aictx' })) do
    client:notify('workspace/didChangeConfiguration', { settings = settings })
  end
  if is_installed() then
    vim.lsp.enable('aictx')
  end
end

---@return aictx.Status?
function M.status()
  local client = vim.lsp.get_clients({ name = 'aictx', bufnr = 0 })[1]
  return client and statuses[client.id]
end

--- The repository that a command given now is about.
---@return string
function M.repo()
  return M.root_of(0) or vim.fn.getcwd()
end

--- The server of the repository that holds `folder`, which is started if need be.
---@param folder string
---@return vim.lsp.Client?
local function client_for(folder)
  local config = vim.tbl_extend('force', vim.lsp.config['aictx'], {
    root_dir = M.root_of(folder) or folder,
  })
  local id = is_installed() and vim.lsp.start(config, { attach = false })
  local client = id and vim.lsp.get_client_by_id(id)
  local is_ready = client and vim.wait(5000, function()
    return client.initialized == true
  end, 5)
  return is_ready and client or nil
end

--- Gives a function that sends the output of a command to the server as it comes.
---@param command string
---@param folder string
---@return fun(message: { output?: string, ended?: boolean, exit_code?: integer })
function M.follow(command, folder)
  local client, id = client_for(folder), tostring(vim.uv.hrtime())
  local function send(message)
    if client and not client:is_stopped() then
      client:notify('aictx/output', vim.tbl_extend('force', message, { id = id }))
    end
  end
  send({ repo = folder, command = command })
  return send
end

--- Sends a custom request. An error is shown, unless `on_error` takes it.
---@param method string
---@param parameters table
---@param on_reply? fun(reply: any)
---@param on_error? fun(message: string)
function M.request(method, parameters, on_reply, on_error)
  on_error = on_error or M.warn
  parameters.repo = parameters.repo or M.repo()
  local client = client_for(parameters.repo)
  if not client then
    return on_error('the server is not running; see :checkhealth aictx')
  end
  client:request(method, parameters, function(problem, reply)
    if problem then
      on_error(problem.message)
    elseif on_reply then
      on_reply(reply)
    end
  end)
end

return M

--- `:checkhealth aictx`.
local M = {}

local health = vim.health

---@param program string
---@param repo string
local function check_repository(program, repo)
  local result = vim.system({ program, 'doctor', '--repo', repo }, { text = true }):wait(60000)
  local report = vim.trim(result.stdout .. result.stderr)
  if result.code == 0 then
    health.info(report)
  else
    health.error(report)
  end
end

function M.check()
  health.start('aictx')
  if vim.fn.has('nvim-0.12') == 0 then
    return health.error('Neovim is older than 0.12.')
  end
  if not vim.lsp.config['aictx'] then
    return health.error('The plugin is not set up.', "Call require('aictx').setup().")
  end
  local server = require('aictx.server')
  if vim.fn.executable(server.program) == 0 then
    return health.error(server.program .. ' was not found.', server.INSTALL)
  end
  local path = vim.fn.exepath(server.program)
  if vim.system({ path, 'lsp', '--help' }):wait(20000).code ~= 0 then
    return health.error(path .. ' has no language server; it may be the Python tool.', server.INSTALL)
  end
  health.ok(('%s is %s'):format(vim.trim(vim.system({ path, '--version' }):wait().stdout), path))
  for _, client in ipairs(vim.lsp.get_clients({ name = 'aictx' })) do
    health.ok('The server runs in ' .. client.root_dir)
  end
  -- By now the report is the current buffer.
  local repo = vim.fs.root(vim.fn.expand('#:p'), { '.git', '.aictx' }) or vim.fn.getcwd()
  health.start(repo)
  check_repository(path, repo)
end

return M

--- Starts the aictx language server beside whichever server a buffer already has.
local M = {}

--- Opens the story behind a lens in a floating window.
---@param command lsp.Command
---@param context { client_id: integer, bufnr: integer }
local function show(command, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  client:request('aictx/show', command.arguments[1], function(err, story)
    if err then
      return vim.notify('aictx: ' .. err.message, vim.log.levels.WARN)
    end
    local lines = vim.split(story.markdown, '\n', { trimempty = true })
    if #lines > 0 then
      vim.lsp.util.open_floating_preview(lines, 'markdown', { border = 'rounded', focus_id = 'aictx' })
    end
  end, context.bufnr)
end

--- Attaches to files that lie in a repository, and to no other buffer.
---@param buffer integer
---@param attach fun(root: string)
local function root_dir(buffer, attach)
  local root = vim.fs.root(buffer, { '.git', '.aictx' })
  if root and root ~= vim.uv.os_homedir() and vim.api.nvim_buf_get_name(buffer) ~= '' then
    attach(root)
  end
end

---@class aictx.Options
---@field cmd? string The program to run. The default is `aictx`, found on `PATH`.

---@param options? aictx.Options
function M.setup(options)
  vim.lsp.config('aictx', {
    cmd = { options and options.cmd or 'aictx', 'lsp' },
    root_dir = root_dir,
    commands = { ['aictx.show'] = show },
    on_attach = function(_, buffer)
      vim.lsp.codelens.enable(true, { bufnr = buffer })
    end,
  })
  vim.lsp.enable('aictx')
end

return M

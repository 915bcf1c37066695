-- Runs in a copy of the ledger project, with `ty` as the main Python server.

local function await(what, condition)
  assert(
    vim.wait(60000, function()
      vim.cmd.redraw()
      return condition()
    end, 20),
    'never saw ' .. what
  )
end

-- What is drawn, and not only what was received: each lens as `line title`.
local function drawn()
  local found = {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })) do
    for _, line in ipairs(mark[4].virt_lines or {}) do
      local text = vim
        .iter(line)
        :map(function(chunk)
          return chunk[1]
        end)
        :join('')
      table.insert(found, (mark[2] + 1) .. ' ' .. vim.trim(text))
    end
  end
  return table.concat(found, '\n')
end

local function await_lens(expected)
  await(('the lens %q'):format(expected), function()
    return drawn() == expected
  end)
end

local function await_float(expected)
  await(('a window with %q'):format(expected), function()
    local window = vim.b.lsp_floating_preview
    local lines = window
      and vim.api.nvim_win_is_valid(window)
      and vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$')
    return lines and table.concat(lines, '\n'):find(expected, 1, true) ~= nil
  end)
end

local function aictx(...)
  local result = vim.system({ vim.env.AICTX, ... }):wait()
  assert(result.code == 0, result.stderr)
end

local function test()
  vim.cmd.edit('src/ledger/money.py')
  await('both servers', function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 2
  end)

  aictx('resume', '--task', 'Accept spaces around an amount')
  vim.api.nvim_buf_set_lines(0, 4, 4, true, { '    text = text.strip()' })
  vim.cmd.write()
  aictx('finalize', '--status', 'success', '--summary', 'Stripped the text first')
  await_lens('4 ✓ done before: Accept spaces around an amount')

  vim.api.nvim_buf_set_lines(0, 2, 2, true, { 'def typed_just_now():', '    pass' })
  await_lens('6 ✓ done before: Accept spaces around an amount')
  local client = vim.lsp.get_clients({ name = 'aictx' })[1]
  local hits = client:request_sync('aictx/mapQuery', { query = 'typed_just_now' }, 60000).result
  assert(hits[1].title == 'typed_just_now', vim.inspect(hits))

  vim.api.nvim_win_set_cursor(0, { 6, 5 })
  vim.lsp.codelens.run()
  await_float('Stripped the text first')
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)

  vim.lsp.buf.hover()
  await_float('Stripped the text first')
  await_float('def parse_amount')
end

local passed, problem = pcall(test)
io.write(passed and 'Neovim: ok\n' or ('Neovim: %s\nDrawn: %s\n'):format(problem, drawn()))
vim.cmd(passed and 'qall!' or 'cquit!')

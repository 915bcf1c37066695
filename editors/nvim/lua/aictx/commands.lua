--- The subcommands of `:Aictx`. One that needs text asks for it when it is given none.
local server = require('aictx.server')
local story = require('aictx.story')

local M = {}

local ENDINGS = { 'success', 'failure' }
--- More than the server's default, so that one large incident does not crowd out the rest.
local MOST_OPEN_FAILURES = 500

---@param text string
---@param prompt string
---@param go fun(text: string)
local function with_text(text, prompt, go)
  if text ~= '' then
    return go(text)
  end
  vim.ui.input({ prompt = prompt }, function(typed)
    if typed and typed ~= '' then
      go(typed)
    end
  end)
end

--- The cursor as `PATH:LINE`.
---@return string?
local function here()
  local path = vim.api.nvim_buf_get_name(0)
  if path ~= '' and vim.bo.buftype == '' then
    return ('%s:%d'):format(path, vim.fn.line('.'))
  end
  server.warn('put the cursor in a file first')
end

---@param reply { text: string }
local function tell(reply)
  vim.notify(vim.trim(reply.text))
end

---@param reply { records: { id: string }[] }
---@return string[]
local function ids_of(reply)
  return vim.tbl_map(function(record)
    return record.id
  end, reply.records)
end

---@param title string
---@param items vim.quickfix.entry[]
local function list(title, items)
  if #items == 0 then
    return vim.notify(title .. ': none')
  end
  vim.fn.setqflist({}, ' ', { title = title, items = items })
  vim.cmd('botright copen')
end

--- Lists one item for each incident or other record. Its caption has its status and its count of tests.
---@param title string
---@param filter table
---@param keep? fun(record: table): boolean
local function list_records(title, filter, keep)
  local repo = server.repo()
  server.request('aictx/memoryList', filter, function(reply)
    if reply.total > #reply.records then
      title = ('%s (latest %d of %d records)'):format(title, #reply.records, reply.total)
    end
    reply.records = keep and vim.tbl_filter(keep, reply.records) or reply.records
    server.request('aictx/show', { repo = repo, ids = ids_of(reply) }, function(told)
      local items = vim.tbl_map(function(card)
        local place = story.place_of(card) or {}
        return {
          filename = place.file,
          lnum = place.line,
          text = ('%s (%s)'):format(card.title, card.caption),
        }
      end, told.cards)
      list(title, items)
    end)
  end)
end

---@param kind string
---@param prompt string
---@return fun(text: string)
local function adding(kind, prompt)
  return function(given)
    local at, repo = here(), server.repo()
    if at then
      with_text(given, prompt, function(text)
        server.request('aictx/memoryAdd', { repo = repo, text = text, at = at, kind = kind })
      end)
    end
  end
end

---@type table<string, fun(text: string)>
local subcommands = {
  remember = adding('note', 'Remember here: '),
  decide = adding('decision', 'Decision: '),
}

function subcommands.why()
  local at, repo = here(), server.repo()
  if at then
    server.request('aictx/why', { at = at, limit = 10 }, function(reply)
      story.show({ repo = repo, ids = ids_of(reply) })
    end)
  end
end

function subcommands.resume(given)
  with_text(given, 'What are you about to do? ', function(task)
    server.request('aictx/resume', { task = task, as_text = true }, function(reply)
      story.show_text(reply.text)
    end)
  end)
end

function subcommands.finalize(given)
  local first, rest = given:match('^(%S*)%s*(.*)')
  ---@param status? string
  ---@param summary string
  local function finish(status, summary)
    if status then
      with_text(summary, 'What was done, or what went wrong? ', function(text)
        server.request('aictx/finalize', { status = status, summary = text, as_text = true }, tell)
      end)
    end
  end
  if vim.list_contains(ENDINGS, first) then
    return finish(first, rest)
  end
  vim.ui.select(ENDINGS, { prompt = 'How did it end?' }, function(status)
    finish(status, given)
  end)
end

function subcommands.search(given)
  local repo = server.repo()
  with_text(given, 'Search map: ', function(query)
    server.request('aictx/mapQuery', { query = query, limit = 20 }, function(hits)
      local items = vim.tbl_map(function(hit)
        return { filename = vim.fs.joinpath(repo, hit.path), lnum = hit.metadata.line, text = hit.title }
      end, hits)
      list('aictx map', items)
    end)
  end)
end

function subcommands.failures()
  local filter = { kind = 'failure', status = 'open', limit = MOST_OPEN_FAILURES }
  list_records('aictx open failures', filter, function(record)
    return record.confirmed ~= false
  end)
end

function subcommands.list(kind)
  list_records('aictx records', { kind = kind ~= '' and kind or nil })
end

function subcommands.run(given)
  with_text(given, 'Run: ', require('aictx.observe').run)
end

--- Writes the repository's modified files, since tests read the disk.
---@param repo string
local function save_files(repo)
  for _, buffer in ipairs(vim.fn.getbufinfo({ bufmodified = 1, bufloaded = 1 })) do
    if vim.bo[buffer.bufnr].buftype == '' and buffer.name ~= '' and vim.fs.relpath(repo, buffer.name) then
      vim.api.nvim_buf_call(buffer.bufnr, function()
        vim.cmd.update({ mods = { silent = true } })
      end)
    end
  end
end

--- Runs the tests of the places that are given, or else of the uncommitted change.
function subcommands.affected(given)
  local repo = server.repo()
  local places = {}
  for place in given:gmatch('%S+') do
    table.insert(places, (place:gsub('^%%', { ['%'] = vim.api.nvim_buf_get_name(0) })))
  end
  local is_saved, problem = pcall(save_files, repo)
  if not is_saved then
    return server.warn('the tests were not run, because a file could not be saved: ' .. problem)
  end
  server.request('aictx/mapAffected', { repo = repo, at = #places > 0 and places or nil }, function(reply)
    for _, warning in ipairs(reply.warnings or {}) do
      server.warn(warning)
    end
    if type(reply.command) == 'string' then
      require('aictx.observe').run(reply.command, repo)
    elseif reply.total == 0 then
      vim.notify('Nothing to run: no affected tests were found.')
    else
      local tests = reply.total == 1 and 'test' or 'tests'
      vim.notify(('Nothing to run: no command is known for the %d affected %s.'):format(reply.total, tests))
    end
  end)
end

function subcommands.enable()
  server.request('aictx/init', { as_text = true }, function(reply)
    -- A folder without git has only now become a repository.
    vim.lsp.enable('aictx')
    tell(reply)
  end)
end

---@return string[]
local function names()
  local all = vim.tbl_keys(subcommands)
  table.sort(all)
  return all
end

---@param call { args: string }
function M.run(call)
  local name, rest = call.args:match('^%s*(%S*)%s*(.-)%s*$')
  local subcommand = subcommands[name == '' and 'why' or name]
  if not subcommand then
    return server.warn(('there is no "%s"; there are %s'):format(name, table.concat(names(), ', ')))
  end
  subcommand(rest)
end

---@param lead string
---@param line string
---@param cursor integer
---@return string[]
function M.complete(lead, line, cursor)
  local before = vim.trim(line:sub(1, cursor - #lead):match('Aic?t?x?%s(.*)') or '')
  if vim.startswith(before, 'run') then
    return vim.fn.getcompletion(lead, before == 'run' and 'shellcmd' or 'file')
  end
  local choices = {
    [''] = names(),
    finalize = ENDINGS,
    list = { 'decision', 'failure', 'finding', 'handoff', 'note', 'strategy' },
  }
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices[before] or {})
end

return M

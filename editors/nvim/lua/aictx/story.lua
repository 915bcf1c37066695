--- The floating window that tells records in full. It holds plain text, so nothing in it is markup.
local observe = require('aictx.observe')
local server = require('aictx.server')

local M = {}

local MOST_COLUMNS = 90
local INDENT = 12
local marks = vim.api.nvim_create_namespace('aictx.story')
---@type integer?
local window

---@class aictx.Subject
---@field repo string
---@field ids string[]
---@field history? string

---@class aictx.Line
---@field text string
---@field look? string A highlight group.
---@field label? string
---@field card? table
---@field place? { file: string, line: integer }

---@generic T
---@param value T|vim.NIL
---@return T?
local function given(value)
  return value ~= vim.NIL and value or nil
end

---@param cards table[]
---@return aictx.Line[]
local function lines_of(cards)
  local lines = {}
  for index, card in ipairs(cards) do
    ---@param line aictx.Line
    local function add(line)
      line.card = card
      table.insert(lines, line)
    end
    if index > 1 then
      add({ text = '' })
    end
    add({ text = card.title, look = 'Title' })
    add({ text = card.caption, look = 'Comment' })
    for _, fact in ipairs(card.facts) do
      add({ label = fact[1], text = fact[2] })
    end
    for number, place in ipairs(card.places) do
      local link = given(place.file) and place
      add({
        label = number == 1 and 'code' or '',
        text = place.label,
        place = link,
        look = link and 'Directory',
      })
    end
    for text in vim.gsplit(given(card.diff) or '', '\n', { trimempty = true }) do
      add({ label = '', text = text, look = ({ ['+'] = 'Added', ['-'] = 'Removed' })[text:sub(1, 1)] })
    end
  end
  return lines
end

local function close()
  if window and vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_win_close(window, true)
  end
  window = nil
end

---@param lines aictx.Line[]
---@return integer buffer
---@return integer width
local function fill(lines)
  local buffer, width = vim.api.nvim_create_buf(false, true), 0
  for index, line in ipairs(lines) do
    local label = line.label and ('%-' .. (INDENT - 1) .. 's '):format(line.label) or ''
    local text = label .. line.text
    width = math.max(width, vim.fn.strdisplaywidth(text))
    vim.api.nvim_buf_set_lines(buffer, index - 1, -1, false, { text })
    vim.api.nvim_buf_set_extmark(buffer, marks, index - 1, 0, { end_col = #label, hl_group = 'Comment' })
    vim.api.nvim_buf_set_extmark(buffer, marks, index - 1, #label, { end_col = #text, hl_group = line.look })
  end
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].modeline = false
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = 'aictx'
  return buffer, width
end

---@param lines aictx.Line[]
---@param footer string
---@return fun(key: string, action: fun(line: aictx.Line)) map
local function open(lines, footer)
  close()
  local buffer, width = fill(lines)
  width = math.min(math.max(width, #footer + 2), MOST_COLUMNS, vim.o.columns - 4)
  local options = vim.lsp.util.make_floating_popup_options(width, #lines, {
    border = vim.o.winborder == '' and 'rounded' or nil,
  })
  options.footer, options.footer_pos = (' %s '):format(footer), 'right'
  window = vim.api.nvim_open_win(buffer, true, options)
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  vim.wo[window].breakindent, vim.wo[window].breakindentopt = true, 'column:' .. INDENT
  local height = vim.api.nvim_win_text_height(window, {}).all
  vim.api.nvim_win_set_height(window, math.min(height, math.max(vim.o.lines - 8, 3)))

  local opened = window
  vim.api.nvim_create_autocmd('WinLeave', {
    buffer = buffer,
    once = true,
    callback = vim.schedule_wrap(function()
      if window == opened then
        close()
      end
    end),
  })
  local function map(key, action)
    vim.keymap.set('n', key, function()
      action(lines[vim.fn.line('.')])
    end, { buffer = buffer, nowait = true })
  end
  map('q', close)
  map('<Esc>', close)
  return map
end

---@param text string
function M.show_text(text)
  local lines = vim.split(text, '\n', { trimempty = true })
  open(
    vim.tbl_map(function(line)
      return { text = line }
    end, lines),
    'q close'
  )
end

--- The first place of a card whose code still exists.
---@param card table
---@return { file: string, line: integer }?
function M.place_of(card)
  return vim.iter(card.places):find(function(place)
    return given(place.file) ~= nil
  end)
end

---@param line aictx.Line
local function visit(line)
  local place = line.place or M.place_of(line.card)
  if place then
    close()
    local start = { line = place.line - 1, character = 0 }
    local location = { uri = vim.uri_from_fname(place.file), range = { start = start, ['end'] = start } }
    vim.lsp.util.show_document(location, 'utf-8', { focus = true })
  end
end

--- A command that came with a record, and has not been run here, needs the user's consent.
---@param rerun { command: string, folder: string, ran_here: boolean }
local function run_again(rerun)
  local question = ('%s\nin %s\nThis command came with a record, and has not been run here. Run it?'):format(
    vim.fn.strtrans(rerun.command),
    vim.fn.strtrans(rerun.folder)
  )
  if rerun.ran_here or vim.fn.confirm(question, '&Yes\n&No', 2) == 1 then
    close()
    observe.run(rerun.command, rerun.folder)
  end
end

--- The ids that name all of a card's records.
---@param card table
---@return string[]
local function ids_of(card)
  return { given(card.incident) or card.id }
end

---@param verb string
---@return fun(reply: { records: table[] })
local function close_and_report(verb)
  return function(reply)
    close()
    vim.notify(('%s %d record%s.'):format(verb, #reply.records, #reply.records == 1 and '' or 's'))
  end
end

---@param repo string
---@param card table
local function resolve(repo, card)
  vim.ui.input({ prompt = 'What fixed it? ' }, function(summary)
    if summary then
      local parameters = { repo = repo, ids = ids_of(card), summary = summary }
      server.request('aictx/memoryResolve', parameters, close_and_report('Resolved'))
    end
  end)
end

---@param repo string
---@param card table
local function forget(repo, card)
  local what = given(card.incident) and 'failure and any others with the same cause' or 'record'
  if vim.fn.confirm(('Forget this %s?'):format(what), '&Yes\n&No', 2) == 1 then
    server.request('aictx/memoryForget', { repo = repo, ids = ids_of(card) }, close_and_report('Forgot'))
  end
end

--- Names only the keys that apply to some card.
---@param cards table[]
---@return string
local function footer_of(cards)
  local function offer(key, hint)
    return vim.iter(cards):any(function(card)
      return given(card[key])
    end) and hint or ''
  end
  return '<CR> go to code  '
    .. offer('rerun', 't run the failing tests again  ')
    .. offer('can_resolve', 'r resolve  ')
    .. offer('id', 'd forget  ')
    .. 'q close'
end

---@param subject aictx.Subject
function M.show(subject)
  server.request('aictx/show', subject, function(story)
    if #story.cards == 0 then
      close()
      return vim.notify('Nothing is on record here.')
    end
    local map = open(lines_of(story.cards), footer_of(story.cards))
    map('<CR>', visit)
    map('t', function(line)
      if given(line.card.rerun) then
        run_again(line.card.rerun)
      end
    end)
    map('r', function(line)
      if line.card.can_resolve == true then
        resolve(subject.repo, line.card)
      end
    end)
    map('d', function(line)
      if given(line.card.id) then
        forget(subject.repo, line.card)
      end
    end)
  end)
end

return M

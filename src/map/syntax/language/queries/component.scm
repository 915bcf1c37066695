; The scripts of Vue and Svelte components, after typescript.scm.
; A computed property, a watcher or a prop that is written as an object names its functions.
(pair
  key: (property_identifier) @name
  value: (object [(method_definition name: (_) @_part) (pair key: (_) @_part)])
  (#any-of? @_part "get" "set" "handler" "default" "validator")) @scope
; Svelte's `$: total = …`.
(program
  (labeled_statement
    label: (_) @_label
    body: (expression_statement (assignment_expression left: (identifier) @name @signature))
    (#eq? @_label "$")) @variable)

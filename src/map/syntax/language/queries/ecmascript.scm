; Shared by JavaScript and TypeScript.
(function_declaration name: (identifier) @name) @function
(generator_function_declaration name: (identifier) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: (_) @name) @method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @method
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(export_statement "default" @name value: [(arrow_function) (function_expression)]) @function
(program (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(program (variable_declaration (variable_declarator name: (identifier) @name) @variable))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
; A runner, its modifiers, and perhaps a table or a condition: `it.only.each([…])`.
(expression_statement
  (call_expression
    function: (_) @_runner
    arguments: (arguments . [(string) (template_string)] @name)) @test
  (#match? @_runner
    "(?sx) ^(describe|suite|context|it|test|test[.]describe|t[.]test)\
      (\\s*[.](only|skip|concurrent|sequential|shuffle|serial|parallel|fails|failing|fixme))*\
      (\\s*[.](each|for|skipIf|runIf)\\s*[(`<].*)?$"))

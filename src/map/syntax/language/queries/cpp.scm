; Comes before c.scm, which would take a named lambda for a plain variable.
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list . (parameter_declaration) @owner . (parameter_declaration) @name))
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST" "TYPED_TEST_P")) @test
; How the grammar reads `class EXPORTED Name { … }`.
(function_definition type: (class_specifier) declarator: (identifier) @name) @class
(declaration
  declarator: (init_declarator declarator: (identifier) @name value: (lambda_expression))) @function
(class_specifier name: (_) @declarator body: (_)) @class
(namespace_definition name: (_) @declarator) @module
(alias_declaration name: (type_identifier) @name) @type
(concept_definition name: (identifier) @name) @interface

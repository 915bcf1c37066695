; Only the heading: the grammar opens no section at an underlined one, so the outline measures them.
(atx_heading heading_content: (_) @name) @heading
(setext_heading heading_content: (paragraph (inline) @name)) @heading

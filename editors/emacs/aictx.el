;;; aictx.el --- A repository's memory, as lsp-mode lenses -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1") (lsp-mode "8.0.0"))
;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Registers the aictx server as an add-on client, so that it runs beside a language's own server
;; wherever `lsp' does.  README.md beside this file lists the commands.

;;; Code:

(require 'compile)
(require 'lsp-mode)
(require 'xref)

(defgroup aictx nil
  "A repository's memory, at the function it concerns."
  :group 'lsp-mode)

;;;; Settings

(defun aictx--set (symbol value)
  "Set SYMBOL to VALUE, and tell the servers that run."
  (set-default symbol value)
  (when (featurep 'aictx)
    (dolist (workspace (aictx--workspaces))
      (with-lsp-workspace workspace
        (lsp--set-configuration (aictx--settings))))))

(defcustom aictx-program "aictx"
  "The aictx program."
  :type 'string
  :risky t)

(defcustom aictx-observe-compilation t
  "Whether to learn from what `compile' runs."
  :type 'boolean)

(defcustom aictx-lens-kinds '(failure strategy decision note finding)
  "The kinds of record that get a lens."
  :type '(set (const failure) (const strategy) (const decision) (const note) (const finding))
  :set #'aictx--set)

(defcustom aictx-lens-limit 8
  "The most lenses in a file."
  :type 'natnum
  :set #'aictx--set)

(defcustom aictx-diagnostics 'auto
  "Whether open failures and undone fixes show as diagnostics.
With `auto' they do only while `lsp-lens-enable' is nil."
  :type '(choice (const auto) (const on) (const off))
  :set #'aictx--set)

(defcustom aictx-diagnostics-severity 'hint
  "The severity of those diagnostics."
  :type '(choice (const hint) (const information) (const warning) (const error))
  :set #'aictx--set)

(defcustom aictx-history t
  "Whether to show fixes and reverts from git's history.
It also governs the warning that an edit undoes a fix commit."
  :type 'boolean
  :set #'aictx--set)

(defcustom aictx-symbols nil
  "Whether to answer searches for a workspace's symbols from the map.
A language that has its own server then lists its symbols twice."
  :type 'boolean
  :set #'aictx--set)

(defun aictx--settings ()
  "Return the settings in the server's shape."
  (let ((mode (cond ((not (eq aictx-diagnostics 'auto)) aictx-diagnostics)
                    (lsp-lens-enable 'off)
                    (t 'on))))
    (list :lens (list :kinds (vconcat (mapcar #'symbol-name aictx-lens-kinds)) :limit aictx-lens-limit)
          :diagnostics (list :mode (symbol-name mode) :severity (symbol-name aictx-diagnostics-severity))
          :history (lsp-json-bool aictx-history)
          :symbols (lsp-json-bool aictx-symbols))))

;;;; The server

(defvar aictx--statuses nil
  "Each repository's folder, with its last status.")

(defvar aictx--starts nil
  "When servers have started, the latest first.")

(defun aictx--workspaces ()
  "Return the aictx servers that run."
  (seq-filter (lambda (workspace) (eq (lsp--workspace-server-id workspace) 'aictx))
              (lsp--session-workspaces (lsp-session))))

(defun aictx--workspace ()
  "Return this buffer's server, or failing that any."
  (or (seq-find (lambda (workspace) (memq workspace (lsp-workspaces))) (aictx--workspaces))
      (car (aictx--workspaces))))

(defun aictx--request (method &rest parameters)
  "Send METHOD with PARAMETERS, for the repository of `default-directory'."
  (let ((deadline (+ (float-time) 60)) reply)
    ;; `lsp-request' leaves the process filter on its reply, and drops the messages that follow it.
    (with-lsp-workspace (or (aictx--workspace)
                            (user-error "No aictx server runs; visit a file and run `lsp'"))
      (lsp-request-async method (plist-put parameters :repo (expand-file-name default-directory))
                         (lambda (result) (setq reply (list result)))
                         :error-handler (lambda (fault) (setq reply (lsp-get fault :message)))
                         :mode 'detached))
    (while (and (not reply) (< (float-time) deadline))
      (accept-process-output nil 0.05))
    (if (consp reply)
        (car reply)
      (user-error "%s" (or reply "The aictx server does not answer")))))

(defun aictx--text (method &rest parameters)
  "Return the reply to METHOD with PARAMETERS, in the server's words."
  (string-trim (lsp-get (apply #'aictx--request method :as_text t parameters) :text)))

(defun aictx--on-status (_workspace status)
  "Keep STATUS for the mode line."
  (setf (alist-get (file-name-as-directory (expand-file-name (lsp-get status :repo)))
                   aictx--statuses nil nil #'equal)
        status)
  (force-mode-line-update t))

(defun aictx--on-start (workspace)
  "Have WORKSPACE restart after a crash, unless that is the fifth in three minutes."
  (push (float-time) aictx--starts)
  (when (> (- (float-time) (or (nth 4 aictx--starts) 0)) 180)
    (setf (lsp--workspace-shutdown-action workspace) 'restart)))

(defvar aictx--has-warned nil
  "Whether the missing program has been reported.")

(defun aictx--present-p ()
  "Whether the program is there.  The first time that it is not, say how to get it."
  (or (executable-find aictx-program)
      (unless aictx--has-warned
        (setq aictx--has-warned t)
        (display-warning 'aictx (format "%s was not found.  Install it as its docs/install.md says, \
or set `aictx-program'" aictx-program))
        nil)))

(lsp-register-client
 (make-lsp-client
  :server-id 'aictx
  :add-on? t
  :new-connection (lsp-stdio-connection (lambda () (list aictx-program "lsp")) #'aictx--present-p)
  :activation-fn (lambda (file _mode) (not (file-remote-p file)))
  :initialization-options #'aictx--settings
  :initialized-fn #'aictx--on-start
  :notification-handlers (ht ("aictx/status" #'aictx--on-status) ("aictx/changed" #'ignore)
                             ("aictx/closed" #'ignore) ("aictx/observed" #'ignore))
  :action-handlers (ht ("aictx.show" #'aictx--on-lens))))

(defun aictx-mode-line ()
  "Return the active task and the count of open failures, or nil."
  (when-let* ((file (and (bound-and-true-p lsp--buffer-workspaces) buffer-file-truename))
              (entry (seq-find (lambda (entry) (string-prefix-p (car entry) (expand-file-name file)))
                               aictx--statuses)))
    (let ((task (lsp-get (cdr entry) :active_task))
          (failures (lsp-get (cdr entry) :open_failures)))
      (concat (when task (concat " " (string-replace "%" "%%" (truncate-string-to-width task 40 nil nil t))))
              (when (> failures 0) (format " ✗ %d" failures))))))

(add-to-list 'mode-line-misc-info '(:eval (aictx-mode-line)) t)

;;;; The story

(defmacro aictx--with-window (&rest body)
  "Show what BODY inserts in a read-only window.  Nothing in it is markup."
  (declare (indent 0) (debug t))
  `(let ((folder default-directory))
     (with-current-buffer (get-buffer-create "*aictx*")
       (special-mode)
       (visual-line-mode)
       (button-mode)
       (setq default-directory folder)
       (let ((inhibit-read-only t))
         (erase-buffer)
         ,@body)
       (goto-char (point-min))
       (pop-to-buffer (current-buffer) '((display-buffer-reuse-window display-buffer-below-selected)
                                         (window-height . fit-window-to-buffer))))))

(defun aictx--button (label action)
  "Insert LABEL as a button that calls ACTION."
  (insert-text-button label 'action (lambda (_) (funcall action)) 'follow-link t))

(defun aictx--visit (file line)
  "Go to LINE of FILE."
  (find-file-other-window file)
  (goto-char (point-min))
  (forward-line (1- line)))

(defun aictx--rerun (rerun)
  "Run the command of RERUN with `compile', and learn from it.
Ask first if it came with a record and has not been run here."
  (let ((command (lsp-get rerun :command))
        (folder (lsp-get rerun :folder)))
    (when (or (eq (lsp-get rerun :ran_here) t)
              (yes-or-no-p (format "%s\nin %s\nThis command came with a record, and has not been run here.  \
Run it? " command folder)))
      (let ((default-directory (file-name-as-directory (expand-file-name folder)))
            (compile-command command)
            (aictx-observe-compilation t))
        (compile command)))))

(defun aictx--change (method verb card &rest parameters)
  "Send METHOD with PARAMETERS for all the records of CARD.
Return a message that starts with VERB and counts them."
  (let* ((ids (vector (or (lsp-get card :incident) (lsp-get card :id))))
         (count (length (lsp-get (apply #'aictx--request method :ids ids parameters) :records))))
    (format "%s %d record%s" verb count (if (= count 1) "" "s"))))

(defun aictx--insert-actions (card again)
  "Insert the buttons of CARD.  Call AGAIN once its records have changed."
  (let ((report (lambda (text) (funcall again) (message "%s" text))))
    (when-let* ((rerun (lsp-get card :rerun)))
      (aictx--button "Run the failing tests again" (lambda () (aictx--rerun rerun)))
      (insert "  "))
    (when (eq (lsp-get card :can_resolve) t)
      (aictx--button "Resolve" (lambda ()
                                 (funcall report (aictx--change "aictx/memoryResolve" "Resolved" card
                                                                :summary (read-string "What fixed it? ")))))
      (insert "  "))
    (aictx--button "Forget" (lambda ()
                              (when (y-or-n-p (if (lsp-get card :incident)
                                                  "Forget this failure and any others with the same cause? "
                                                "Forget this record? "))
                                (funcall report (aictx--change "aictx/memoryForget" "Forgot" card)))))
    (insert "\n")))

(defun aictx--insert-card (card again)
  "Insert CARD.  Call AGAIN once its records have changed."
  (let ((label (lambda (text) (insert (propertize (format "%-11s " text) 'face 'shadow)))))
    (insert (propertize (lsp-get card :title) 'face 'bold) "\n"
            (propertize (lsp-get card :caption) 'face 'shadow) "\n")
    (seq-doseq (fact (lsp-get card :facts))
      (funcall label (elt fact 0))
      (insert (elt fact 1) "\n"))
    (seq-doseq (place (lsp-get card :places))
      (funcall label "code")
      (if-let* ((file (lsp-get place :file)))
          (aictx--button (lsp-get place :label) (lambda () (aictx--visit file (lsp-get place :line))))
        (insert (lsp-get place :label)))
      (insert "\n"))
    (dolist (line (split-string (or (lsp-get card :diff) "") "\n" t))
      (funcall label "")
      (insert (propertize line 'face (pcase (aref line 0) (?+ 'success) (?- 'error))) "\n"))
    (when (lsp-get card :id)
      (aictx--insert-actions card again))
    (insert "\n")))

(defun aictx--show (ids &optional history)
  "Tell the records of IDS, and the commits at HISTORY."
  (let ((cards (lsp-get (aictx--request "aictx/show" :ids (vconcat ids) :history (or history "")) :cards)))
    (aictx--with-window
      (when (seq-empty-p cards) (insert "Nothing is on record here.\n"))
      (seq-doseq (card cards)
        (aictx--insert-card card (lambda () (aictx--show ids history)))))))

(defun aictx--show-records (records)
  "Tell RECORDS, with one card for each incident."
  (aictx--show (seq-map (lambda (record) (lsp-get record :id)) records)))

(defun aictx--on-lens (command)
  "Tell the story behind COMMAND, that of a lens or a code action."
  (let ((subject (elt (lsp-get command :arguments) 0)))
    (aictx--show (lsp-get subject :ids) (lsp-get subject :history))))

;;;; Commands

(defun aictx--here ()
  "Return the place of point as PATH:LINE."
  (format "%s:%d" (or buffer-file-name (user-error "This buffer has no file")) (line-number-at-pos nil t)))

;;;###autoload
(defun aictx-why ()
  "Tell what is on record about the symbol at point."
  (interactive)
  (aictx--show-records (lsp-get (aictx--request "aictx/why" :at (aictx--here) :limit 10) :records)))

;;;###autoload
(defun aictx-failures ()
  "Tell the open failures, without the unconfirmed ones."
  (interactive)
  (let ((reply (aictx--request "aictx/memoryList" :kind "failure" :status "open" :limit 500)))
    (aictx--show-records (seq-filter (lambda (record) (eq (lsp-get record :confirmed) t))
                                     (lsp-get reply :records)))))

;;;###autoload
(defun aictx-resume (task)
  "Show what is on record about TASK, where to begin and how to test it."
  (interactive "sWhat are you about to do? ")
  (let ((text (aictx--text "aictx/resume" :task task)))
    (aictx--with-window (insert text "\n"))))

;;;###autoload
(defun aictx-finalize (status summary)
  "Record that the task ended in STATUS, with SUMMARY."
  (interactive (list (completing-read "How did it end? " '("success" "failure") nil t)
                     (read-string "What was done, or what went wrong? ")))
  (message "%s" (aictx--text "aictx/finalize" :status status :summary summary)))

;;;###autoload
(defun aictx-search-map (query)
  "List the code that best matches QUERY."
  (interactive "sSearch map: ")
  (let* ((root (locate-dominating-file default-directory
                                       (lambda (folder) (directory-files folder nil "\\`\\.\\(git\\|aictx\\)\\'"))))
         (items (seq-map (lambda (hit)
                           (xref-make (lsp-get hit :title)
                                      (xref-make-file-location (concat root (lsp-get hit :path))
                                                               (lsp-get (lsp-get hit :metadata) :line) 0)))
                         (aictx--request "aictx/mapQuery" :query query :limit 20))))
    (unless items (user-error "Nothing was found"))
    (funcall xref-show-xrefs-function (lambda () items) `((window . ,(selected-window))))))

;;;###autoload
(defun aictx-remember (text &optional decision)
  "Leave TEXT as a note at the symbol at point.
With a prefix argument, or DECISION, it is a decision."
  (interactive "sRemember here: \nP")
  (aictx--request "aictx/memoryAdd" :text text :at (aictx--here) :kind (if decision "decision" "note")))

;;;###autoload
(defun aictx-enable ()
  "Enable aictx in this repository."
  (interactive)
  (message "%s" (aictx--text "aictx/init")))

;;;; Learning from `compile'

(defun aictx--send-output (compilation &rest message)
  "Send MESSAGE about COMPILATION, which is a workspace and a command's id."
  (when (eq (lsp--workspace-status (car compilation)) 'initialized)
    (with-lsp-workspace (car compilation)
      (lsp-notify "aictx/output" (append (list :id (cdr compilation)) message)))))

(defun aictx--follow (process)
  "Pass the server what PROCESS prints in this buffer, as it comes."
  (when-let* ((workspace (and (not (derived-mode-p 'grep-mode))
                              (not (file-remote-p default-directory))
                              aictx-observe-compilation
                              (aictx--workspace)))
              (compilation (cons workspace (symbol-name (gensym)))))
    ;; A command that starts with `cd' has already moved `default-directory'.
    (aictx--send-output compilation
                        :repo (expand-file-name (or compilation-directory default-directory))
                        :command (car compilation-arguments))
    (add-function :before (process-filter process)
                  (lambda (_ output) (aictx--send-output compilation :output output)))
    (add-function :after (process-sentinel process)
                  (lambda (_ _)
                    (pcase (process-status process)
                      ('exit (aictx--send-output compilation :ended t
                                                 :exit_code (process-exit-status process)))
                      ('signal (aictx--send-output compilation :ended t)))))))

(add-hook 'compilation-start-hook #'aictx--follow)

(provide 'aictx)
;;; aictx.el ends here

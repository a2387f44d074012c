# yaml-language-server: $schema=../generated/schemas/_spec.json
# Imported from mcp-server-git (the Model Context Protocol project, MIT), and then tightened.
upstreams:
  git:
    command: [mcp-server-git]
    timeout: PT20S

tools:
  git_status:
    description: Shows the working tree status
    effect: read
    forward: git
    fixed: {repo_path: {root: repo}} # The model cannot choose the repository.

  git_log:
    description: Shows the commit logs
    effect: read
    parameters:
      max_count: {type: integer, minimum: 1, maximum: 50, default: 10, description: How many commits.}
    forward: git
    fixed: {repo_path: {root: repo}}

  git_show:
    description: Shows the contents of a commit
    effect: read
    parameters:
      # The server also takes `HEAD:any/file`. This takes only a hash that the log has shown.
      revision: {type: string, pattern: "^[0-9a-f]{40}$", from: git_log, description: The commit's hash.}
    max_result_chars: 20000
    forward: git
    fixed: {repo_path: {root: repo}}

  git_add:
    description: Adds file contents to the staging area
    effect: write
    parameters:
      files:
        type: array
        items: {type: path, root: repo, maxLength: 1024}
        minItems: 1
        maxItems: 20
        description: The files to stage.
    forward: git
    fixed: {repo_path: {root: repo}}

  git_commit:
    description: Records changes to the repository
    effect: irreversible # The user approves each commit.
    parameters:
      message: {type: text, minLength: 1, maxLength: 2000, description: The commit message.}
    max_calls: 5
    forward: git
    fixed: {repo_path: {root: repo}}

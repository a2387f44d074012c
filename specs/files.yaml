# yaml-language-server: $schema=../generated/schemas/_spec.json
tools:
  list_files:
    description: List the files in a folder of the workspace.
    effect: read
    parameters:
      folder: {type: path, root: workspace, maxLength: 1024, default: ., description: The folder to list.}
    returns:
      files: {type: array, items: {type: path, root: workspace}}

  read_file:
    description: Read a text file in the workspace.
    effect: read
    parameters:
      path: {type: path, root: workspace, maxLength: 1024, description: The file to read.}
    returns:
      text: {type: text}

  create_file:
    description: Create a new text file in the workspace.
    effect: write
    parameters:
      path: {type: path, root: workspace, maxLength: 1024, description: The file to create.}
      text: {type: text, maxLength: 100000, description: Its whole content.}
    returns:
      path: {type: path, root: workspace}

  delete_file:
    description: Delete a file in the workspace.
    effect: irreversible
    parameters:
      path: {type: path, root: workspace, maxLength: 1024, description: The file to delete.}
    returns:
      path: {type: path, root: workspace}

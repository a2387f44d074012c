context:
  user: {type: any}
tools:
  find: {effect: read, returns: {id: text}}
  erase:
    effect: irreversible
    parameters: {id: {type: uuid, from: find.id}}

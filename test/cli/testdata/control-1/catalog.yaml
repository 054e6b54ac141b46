name: brewery
tables:
  site:   {key: [name], mapped: true}
  link:   {key: [site_id, name], mapped: true, secret: [password]}
  recipe: {key: [code], label: title, local: [enabled]}
  step:   {list: id, owner: recipe_id}
  alarm:  {key: [recipe_id, name], owner: recipe_id}
after_apply:
  - {tables: [recipe], tell: Reload the recipes.}

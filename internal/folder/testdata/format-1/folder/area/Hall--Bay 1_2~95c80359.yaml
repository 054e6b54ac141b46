# Written by transport export (5fb89051), which may replace or remove it.
parent_id: {area: [null, Hall]}
name: Bay 1/2

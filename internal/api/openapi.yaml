openapi: 3.1.0
info:
  title: Transport management API
  version: "1"
  description: Later releases may add members, routes and codes, and never take any away.
servers: [{url: /api/v1}]
security: [{token: []}]
paths:
  /preview:
    post:
      operationId: preview
      summary: Show what importing a bundle would change. A blocked plan is a 200 too, unless it is rehearsed.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [bundle]
              properties:
                bundle: &bundle {type: string, contentMediaType: application/octet-stream}
                passphrase: &passphrase {type: string, format: password, description: One line end is dropped.}
                choices: &choices {type: string, description: "A choices file, YAML or JSON. A secret is {value: TEXT}."}
                detail: &detail {enum: [all, changed, summary], default: all, description: "With changed the rows of new entities are only counted. With summary so are those of deleted ones, and all rows of a plan that has over 100 entities or 1,000 updated rows."}
                rehearse: &rehearse {type: boolean, default: false, description: "Write the plan, roll it back, and answer as an import would."}
      responses: &planned
        "200":
          description: The plan.
          content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}
        default: &problem {$ref: "#/components/responses/Problem"}
  /import:
    post:
      operationId: import
      summary: Apply a bundle whole or not at all.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [bundle]
              properties:
                bundle: *bundle
                passphrase: *passphrase
                choices: *choices
                detail: *detail
                expect_plan: &expect {type: string, description: Apply only the plan with this digest.}
                reason: &reason {type: string, maxLength: 1000, description: "Why, for history and the audit trail."}
                ticket: &ticket {type: string, maxLength: 200}
                emergency: &emergency {type: boolean, default: false, description: "Pass over missing approvals. It needs an admin and a reason."}
      responses: *planned
  /export:
    post:
      operationId: export
      summary: Download a selection as a bundle.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Export"}}}
      responses:
        "200":
          description: The bundle.
          headers:
            Transport-Selected: {schema: {type: integer}}
            Transport-Dependencies: {schema: {type: integer}}
            Transport-Warning: {schema: {type: string}, description: One for each warning.}
          content: {application/octet-stream: {}}
        default: *problem
  /drift:
    get:
      operationId: drift
      summary: List what was changed or removed here since an import left it. A viewer may.
      parameters:
        - {name: select, in: query, schema: {type: array, items: {type: string, examples: ["template:*"]}}, description: Each must match a row.}
      responses:
        "200":
          description: The drift. There is none if entities is empty.
          content: {application/json: {schema: {$ref: "#/components/schemas/DriftReport"}}}
        default: *problem
  /history:
    get:
      operationId: listImports
      summary: List imports, newest first. A viewer may.
      parameters:
        - {name: q, in: query, schema: {type: string}, description: "Text anywhere in the import's line, as the list shows it."}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, default: 100}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: A page of imports.
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: *problem
  /history/{id}:
    get:
      operationId: getImport
      summary: Show one import with its changes. A viewer may.
      parameters:
        - &id {name: id, in: path, required: true, schema: {type: integer}}
        - {name: detail, in: query, schema: *detail}
      responses:
        "200":
          description: The import.
          content: {application/json: {schema: {$ref: "#/components/schemas/Record"}}}
        default: *problem
  /history/{id}/undo/preview:
    post:
      operationId: previewUndo
      summary: Show what taking an import back would change.
      parameters: [*id]
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {choices: *choices, detail: *detail, rehearse: *rehearse}}
      responses: *planned
  /history/{id}/undo:
    post:
      operationId: undo
      summary: Take an import back, whole or not at all.
      parameters: [*id]
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {choices: *choices, detail: *detail, expect_plan: *expect, reason: *reason, ticket: *ticket, emergency: *emergency}}
      responses: *planned
  /history/{id}/undo/request:
    post:
      operationId: requestUndo
      summary: Ask for the approval of an undo. The plan that answers has the request_id.
      parameters: [*id]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {type: object, required: [reason], properties: {choices: *choices, detail: *detail, expect_plan: *expect, reason: *reason, ticket: *ticket}}
      responses: *planned
  /requests:
    get:
      operationId: listRequests
      summary: List the requests for approval, newest first. A viewer may.
      parameters:
        - {name: q, in: query, schema: {type: string}, description: "Text anywhere in the request's line, such as its state."}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, default: 100}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: A page of requests.
          content: {application/json: {schema: {$ref: "#/components/schemas/Requests"}}}
        default: *problem
    post:
      operationId: requestImport
      summary: Ask for the approval of an import. The plan that answers has the request_id.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [bundle, reason]
              properties: {bundle: *bundle, passphrase: *passphrase, choices: *choices, detail: *detail, expect_plan: *expect, reason: *reason, ticket: *ticket}
      responses: *planned
  /requests/{id}:
    get:
      operationId: getRequest
      summary: Show one request with its plan. A viewer may, and needs no passphrase.
      parameters: [*id, {name: detail, in: query, schema: *detail}]
      responses:
        "200":
          description: The request.
          content: {application/json: {schema: {$ref: "#/components/schemas/RequestWithPlan"}}}
        default: *problem
  /requests/{id}/approve:
    post:
      operationId: approve
      summary: Approve another account's request. It needs an approver or an admin. Doing so twice counts once.
      parameters: [*id]
      requestBody: &comment
        content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
      responses: &answered
        "200":
          description: The request as it stands now.
          content: {application/json: {schema: {$ref: "#/components/schemas/Request"}}}
        default: *problem
  /requests/{id}/reject:
    post:
      operationId: reject
      summary: End another account's request. It needs an approver or an admin.
      parameters: [*id]
      requestBody: *comment
      responses: *answered
  /requests/{id}/withdraw:
    post:
      operationId: withdraw
      summary: End one's own request. An admin may end any.
      parameters: [*id]
      requestBody: *comment
      responses: *answered
  /requests/{id}/apply:
    post:
      operationId: applyRequest
      summary: Apply an approved request, whole or not at all, which spends it.
      parameters: [*id]
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                passphrase: *passphrase
                choices: {type: string, description: "A choices file with the request's typed secrets, and nothing else."}
                detail: *detail
                expect_plan: *expect
                reason: {type: string, description: Only an emergency may have another than the request's.}
                ticket: *ticket
                emergency: *emergency
      responses: *planned
  /requests/{id}/again:
    post:
      operationId: askAgain
      summary: Make a new request in the place of one's own void one, for the plan that it gives now.
      parameters: [*id]
      responses: *answered
  /policy:
    get:
      operationId: getPolicy
      summary: Show what a change needs. A viewer may.
      responses: &policy
        "200":
          description: The policy.
          content: {application/json: {schema: {$ref: "#/components/schemas/PolicyOfTarget"}}}
        default: *problem
    post:
      operationId: setPolicy
      summary: Change the settings that are given. It needs an admin.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}
      responses: *policy
  /signers:
    get:
      operationId: listSigners
      summary: List the trusted signers. A viewer may.
      responses:
        "200":
          description: The signers.
          content: {application/json: {schema: {$ref: "#/components/schemas/Signers"}}}
        default: *problem
    post:
      operationId: addSigner
      summary: Trust a key. It needs an admin.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSigner"}}}
      responses: &signer
        "200":
          description: The signer.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrustedSigner"}}}
        default: *problem
    delete:
      operationId: removeSigner
      summary: Stop trusting a key, also for the requests that are open. It needs an admin.
      parameters: [{name: name, in: query, required: true, schema: {type: string}}]
      responses: *signer
  /audit/verify:
    get:
      operationId: verifyAudit
      summary: Look for tampering with the audit trail and the imports' records. It needs an admin.
      parameters: [{name: head, in: query, schema: {type: string}, description: An earlier hash that the trail must still have.}]
      responses:
        "200":
          description: The verdict. Tampering is a 200 too, with intact false.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
        default: *problem
  /openapi.json:
    get:
      operationId: describe
      summary: This document.
      security: []
      responses:
        "200": {description: This document., content: {application/json: {}}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  responses:
    Problem:
      description: A fault. A 409 carries the plan if one was made; 423, 429 and 503 carry Retry-After.
      headers:
        Retry-After: {schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Key:
      type: array
      description: A natural key, with references flattened depth first.
      items: {type: [string, "null"]}
    Cell:
      description: 'NULL, a value as text (with names for the ids within it), the key that a reference leads to, or {"secret": true}.'
      type: ["null", string, array, object]
    Plan:
      type: object
      required: [digest, source, target, summary, entities, mappings, blockers, secrets, notes]
      properties:
        digest: &text {type: string}
        source: *text
        target: *text
        summary: &summary {$ref: "#/components/schemas/Summary"}
        entities: &entities {type: array, items: {$ref: "#/components/schemas/Entity"}}
        mappings: &mappings {type: array, items: {$ref: "#/components/schemas/Mapping"}}
        blockers: {type: array, items: {$ref: "#/components/schemas/Blocker"}}
        secrets: &secrets {type: array, items: {$ref: "#/components/schemas/Secret"}}
        notes: &notes {type: array, items: *text}
        warnings: {type: array, items: *text, description: "The first of the notes, which must not be missed."}
        altered: {type: array, items: {$ref: "#/components/schemas/Alteration"}}
        after_apply: &afterApply {type: array, items: {$ref: "#/components/schemas/AfterApply"}}
        undoes: &number {type: integer}
        import_id: {type: integer, description: Set once the plan is applied.}
        rehearsed: {type: boolean, description: Set once the plan has passed a rehearsal.}
        signer: &signedBy {$ref: "#/components/schemas/Signer", description: Missing if nobody signed the bundle.}
        policy: {$ref: "#/components/schemas/Policy", description: Missing if the target requires nothing.}
        request_id: {type: integer, description: "The request that was made of the plan, or that it is applied under."}
        emergency: {type: boolean, description: Set once the plan is applied as one.}
    Summary:
      type: object
      description: Counts of entities, with mapped rows apart.
      properties: {create: *number, update: *number, delete: *number, unchanged: *number, skip: *number, blocked: *number, rows_deleted: *number, mapped_created: *number}
    Entity:
      type: object
      properties:
        table: *text
        key: &key {$ref: "#/components/schemas/Key"}
        action: {enum: [create, update, delete, unchanged, skip, blocked]}
        selected: &flag {type: boolean}
        target_key: *key
        renamed_from: &renamed {$ref: "#/components/schemas/Key", description: "Its key in the target until now, where that changes."}
        label: &label {type: string, description: "The catalog's label of the row, or else of the nearest row in its key that has one."}
        used_by: *number
        drift: {$ref: "#/components/schemas/Drift"}
        removal: {$ref: "#/components/schemas/Removal"}
        merge: {$ref: "#/components/schemas/Merge"}
        rows: &rows {$ref: "#/components/schemas/RowCounts"}
        changes: &changes {type: array, items: {$ref: "#/components/schemas/RowChange"}}
        values: &values {type: array, items: {$ref: "#/components/schemas/Value"}}
    RowCounts:
      type: object
      properties: {create: *number, update: *number, delete: *number}
    Drift:
      type: object
      description: What was changed in the target since an import left the entity.
      properties:
        import_id: *number
        bundle_changed_too: *flag
        removed: {type: boolean, description: "The entity was deleted or renamed, and changes is empty."}
        can_merge: {type: boolean, description: A base is known.}
        changes: *changes
    Removal:
      type: object
      description: Set on an entity that a pruning bundle lacks. Its key is the target's.
      properties:
        created_by: {type: integer, description: "The import that created it, if one did."}
        source: {type: string, description: Where that import came from.}
        by_default: {type: boolean, description: It goes without a decision.}
        reason: *text
    DriftReport:
      type: object
      properties:
        target: *text
        checked: {type: string, format: date-time}
        summary: {$ref: "#/components/schemas/DriftSummary"}
        entities: {type: array, items: {$ref: "#/components/schemas/DriftedEntity"}}
        no_imports: {type: boolean, description: Nothing was ever imported.}
    DriftSummary:
      type: object
      properties: {changed: *number, removed: *number, created: *number}
    DriftedEntity:
      type: object
      properties:
        table: *text
        key: *key
        label: *label
        status: {enum: [changed, removed, created], description: A renamed entity counts as removed.}
        import_id: {type: integer, description: The import that left it.}
        imported: {type: string, format: date-time}
        source: *text
        rows: *rows
        changes: *changes
    Alteration:
      type: object
      description: A local or secret column in which the database keeps other values than were written, or, with added, rows that triggers gave to new entities.
      properties: {table: *text, column: *text, added: *flag, rows: *number}
    AfterApply:
      type: object
      description: A step of the target's catalog that follows the writes.
      properties:
        tables: {type: array, items: *text}
        sql: {type: string, description: Runs within the import's transaction.}
        tell: {type: string, description: What is left for the user to do once the plan has an import_id.}
        line: {type: integer, description: Where the catalog file has the step.}
    Skipped:
      type: object
      properties: {table: *text, key: *key, reason: {enum: [chosen, drift, removed, unneeded, kept]}}
    RowChange:
      type: object
      properties:
        action: {enum: [create, update, delete, move]}
        table: *text
        key: *key
        label: *label
        renamed_from: *renamed
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
    Column:
      type: object
      properties:
        name: *text
        before: &cell {$ref: "#/components/schemas/Cell"}
        after: *cell
        before_row: &referred {$ref: "#/components/schemas/Referred"}
        after_row: *referred
        only_ids: {type: boolean, description: "Both sides read the same, and yet their ids differ."}
    Merge:
      type: object
      properties:
        import_id: {type: integer, description: The import whose version is the base.}
        conflicts: {type: array, items: {$ref: "#/components/schemas/Conflict"}}
    Conflict:
      type: object
      description: Its table, key and column are those that a take needs. One in a value has three cells, and any other the changes of each side.
      properties:
        kind: {enum: [value, removed_here, removed_in_bundle, only_here, only_in_bundle, order]}
        table: *text
        key: *key
        column: *text
        side: {enum: [here, bundle], description: Missing until one is taken.}
        base: *cell
        here: *cell
        bundle: *cell
        base_row: *referred
        here_row: *referred
        bundle_row: *referred
        changes_here: *changes
        changes_in_bundle: *changes
    Referred:
      type: object
      description: What a key does not say of the row that a reference leads to.
      properties:
        table: {type: string, description: Set if the table depends on the referring row.}
        label: *label
    Value:
      type: object
      description: A value of a new row that a choices file may set.
      properties: {table: *text, key: *key, column: *text, value: *cell, secret: *flag}
    Mapping:
      type: object
      properties:
        table: *text
        from: *key
        to: *key
        status: {enum: [matched, chosen, remembered, create, unresolved, waiting]}
        values: *values
        changes: *changes
    Blocker:
      type: object
      properties:
        kind:
          enum: [unresolved_mapping, undecided_conflict, undecided_drift, deletes_need_consent, missing_reference, ambiguous_key, key_collision,
                 value_does_not_fit, column_mismatch, missing_secret, still_referenced, other_owner, cycle, changed_since, value_taken,
                 merge_conflict, cannot_prune]
        table: *text
        key: *key
        message: *text
    Secret:
      type: object
      description: A secret of the target from which the bundle's differs or, with by_place, one that is kept in a list's row which was paired by its place alone.
      properties: {table: *text, key: *key, column: *text, replaced: *flag, by_place: *flag}
    Export:
      type: object
      description: Give all or select, and passphrase or no_encrypt.
      properties:
        all: *flag
        select: {type: array, items: {type: string, examples: ["template:*"]}}
        exclude:
          type: array
          items: {type: string, examples: ["template:Test *"]}
          description: >-
            Entities that stay out of the bundle, even if it refers to them; a warning then says so.
            Each pattern must match a row.
        with:
          type: array
          items: {type: string, examples: [instance]}
          description: Tables whose entities are selected too if they refer to something selected, until no more are found.
        no_dependencies: *flag
        include_secrets: *flag
        passphrase: {type: string, format: password, minLength: 12}
        no_encrypt: *flag
        environment: {type: string, description: Names the source in place of the server's own name.}
    History:
      type: object
      properties:
        imports: {type: array, items: {$ref: "#/components/schemas/Import"}}
        import_under_way: {type: boolean, description: Set if an import was still being applied after the wait for it.}
    Import:
      type: object
      properties: &import
        id: *number
        time: {type: string, format: date-time}
        actor: *text
        address: *text
        catalog: *text
        source: *text
        content_hash: *text
        digest: *text
        undoes: *number
        exported: {type: string, format: date-time, description: When the bundle was made.}
        partial: {type: boolean, description: Set on an undo that skipped something which it could have taken back.}
        undone_by: {type: integer, description: Set while all of the import is taken back.}
        partly_undone_by: {type: integer, description: Set while only some of it is.}
        trimmed: {type: boolean, description: "Set once its changes are deleted from its record, which ends its undo."}
        summary: *summary
        reason: *text
        ticket: *text
        emergency: {type: boolean, description: An administrator passed over whatever approval was missing.}
        request_id: *number
        requested_by: *text
        requested_at: &time {type: string, format: date-time}
        approvals: &approvals {type: array, items: {$ref: "#/components/schemas/Approval"}}
        signer: *signedBy
    Record:
      type: object
      properties:
        <<: *import
        mappings: *mappings
        choices: {type: object, description: A choices file without secrets.}
        secrets: *secrets
        entities: *entities
        skipped: {type: array, items: {$ref: "#/components/schemas/Skipped"}}
        notes: *notes
        after_apply: *afterApply
    Approval:
      type: object
      properties: {by: *text, time: *time, comment: *text}
    Comment:
      type: object
      properties: {comment: {type: string, maxLength: 1000}}
    Requests:
      type: object
      properties:
        requests: {type: array, items: {$ref: "#/components/schemas/Request"}}
    Request:
      type: object
      properties: &request
        id: *number
        state: {enum: [pending, approved, void, applied, rejected, withdrawn, lapsed, replaced]}
        requested_by: *text
        requested_at: *time
        reason: *text
        ticket: *text
        digest: *text
        catalog_hash: *text
        source: *text
        undoes: *number
        bundle: {type: object, description: The bundle's manifest. An undo has none.}
        encrypted: {type: boolean, description: Its apply needs the passphrase.}
        signer: *signedBy
        summary: *summary
        typed_secrets: {type: array, items: {$ref: "#/components/schemas/TypedSecret"}}
        after_import: {type: integer, description: The newest import when the plan was made.}
        replaces: *number
        replanned: {$ref: "#/components/schemas/Replanned"}
        emergency: {type: boolean, description: Set once it is applied as one.}
        approvals: *approvals
        approvals_needed: {type: integer, description: Set while it is pending or approved.}
        lapses_at: *time
        ended_at: {type: string, format: date-time, description: "When it ended, or was found void."}
        ended_by: *text
        comment: *text
        import_id: {type: integer, description: The import that has spent it.}
        replaced_by: *number
    RequestWithPlan:
      type: object
      properties:
        <<: *request
        choices: {type: object, description: A choices file without secrets.}
        plan: {$ref: "#/components/schemas/Plan"}
        differences: {$ref: "#/components/schemas/Differences"}
        cautions: {type: array, items: *text, description: Why an open request may no longer be applied.}
    TypedSecret:
      type: object
      description: A secret that whoever applies gives again. Its value is neither stored nor reviewed.
      properties: {table: *text, key: *key, column: *text}
    Replanned:
      type: object
      description: What the bundle and the choices gave once the target had moved.
      properties: {digest: *text, summary: *summary, blockers: *number, after_import: *number, failure: {type: string, description: Why there was no plan at all.}}
    Differences:
      type: object
      description: How that plan differs from the request's.
      properties:
        entities: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/Difference"}}
        entity_count: *number
        notes: *notes
        blockers: {type: array, items: {$ref: "#/components/schemas/Blocker"}}
    Difference:
      type: object
      properties:
        table: *text
        key: *key
        was: {type: string, description: "The entity's action in the request, if that has it."}
        now: {type: string, description: "Its action in the new plan, if that has it."}
        changes_before: *changes
        changes_now: *changes
        drift: {$ref: "#/components/schemas/Drift"}
    Policy:
      type: object
      properties: &settings
        approvals: {type: integer, minimum: 0, maximum: 10}
        require_reason: *flag
        require_signature: *flag
    PolicyOfTarget:
      type: object
      properties:
        <<: *settings
        target: *text
        cautions: {type: array, items: *text, description: What may keep every import from meeting it.}
    Signer:
      type: object
      properties: &signerFields
        name: {type: string, description: Missing unless the target trusts the key.}
        fingerprint: {type: string, examples: ["SHA256:…"]}
    TrustedSigner:
      type: object
      properties: {<<: *signerFields, key: *text, added_at: *time, added_by: *text}
    Signers:
      type: object
      properties:
        signers: {type: array, items: {$ref: "#/components/schemas/TrustedSigner"}}
    NewSigner:
      type: object
      required: [name, key]
      properties: {name: {type: string, maxLength: 100}, key: {type: string, description: The text of an OpenSSH .pub file.}}
    Verdict:
      type: object
      properties:
        intact: *flag
        head: {type: string, description: "The newest hash, to keep outside the database."}
        rows: *number
        imports: *number
        unsealed: {type: boolean, description: "An earlier release wrote all the rows, and they are not sealed yet."}
        earlier_sealed: {type: string, format: date-time, description: When such rows were sealed as they stood.}
        findings: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Finding"}}
        finding_count: *number
    Finding:
      type: object
      properties:
        kind: {enum: [changed, removed, inserted, head_missing]}
        row: {type: integer, description: "The audit row that it is about, or that covers the import."}
        import_id: *number
        part: *text
        message: *text
    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: *text
        status: *number
        code:
          enum: [bad_bundle, too_large, unauthenticated, forbidden, internal, usage, not_found, busy, database_unavailable, wrong_passphrase,
                 passphrase_required, bundle_locked, unlock_throttled, sessions_full, plan_blocked, plan_stale, apply_refused,
                 approval_required, request_closed, untrusted_bundle]
        detail: {type: string, description: "What happened, and what to do."}
        correlation_id: *text
        retry_after: {type: integer, description: Seconds.}
        plan: {$ref: "#/components/schemas/Plan"}

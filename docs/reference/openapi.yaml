openapi: 3.1.0
info:
  title: stream-dedup's live index
  version: "1"
  description: Served at --http by a worker that has --api-token. http.md explains it.
security:
  - token: []
paths:
  /v1/query:
    post:
      operationId: query
      summary: The verdict that a message would get now. Stores nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Query"
                - type: array
                  maxItems: 1000
                  items: {$ref: "#/components/schemas/Query"}
      responses:
        "200":
          description: A verdict, or for an array of queries an array of verdicts in their order.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Answer"
                  - type: array
                    items: {$ref: "#/components/schemas/Answer"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/messages/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/Scope"
    get:
      operationId: getMessage
      summary: An original, or under --keep-copies a duplicate, with the reasons for its verdict.
      responses:
        "200":
          description: The index holds it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Message"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/messages/{id}/release:
    parameters:
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/Scope"
    post:
      operationId: release
      summary: Writes a duplicate to the output as unique, and makes it an original.
      responses:
        "204":
          description: It has committed, now or earlier. For a unique message nothing is written.
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "410": {$ref: "#/components/responses/Gone"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/originals/{id}/copies:
    parameters:
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/Scope"
      - $ref: "#/components/parameters/Cursor"
    get:
      operationId: getCopies
      summary: An original's copies under --keep-copies, the oldest first.
      responses:
        "200":
          description: The index holds it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Copies"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/originals/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/Scope"
    get:
      operationId: getOriginal
      summary: The newest original with this id.
      responses:
        "200":
          description: The index holds it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Original"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: forgetOriginal
      summary: Forgets the originals and kept copies so far with this id, in any scope.
      responses:
        "204":
          description: The forget has committed to the changelog. An unknown id does no harm.
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/stories/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/Scope"
      - $ref: "#/components/parameters/Cursor"
    get:
      operationId: getStory
      summary: A story's summary, with a page of its members.
      responses:
        "200":
          description: The index holds it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Story"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/authors/{id}:
    parameters:
      - name: id
        in: path
        required: true
        description: A value of --author-field, as percent-encoded UTF-8.
        schema: {type: string}
    delete:
      operationId: forgetAuthor
      summary: Forgets all that is stored of this author, in any scope.
      responses:
        "204":
          description: It has committed in every task. An unknown author does no harm.
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
components:
  parameters:
    Id:
      name: id
      in: path
      required: true
      description: As percent-encoded UTF-8.
      schema: {type: string}
    Scope:
      name: scope
      in: query
      description: Picks among equal ids, with a value for each part of the scope. Without it, the newest.
      schema: {type: array, items: {type: string}}
    Cursor:
      name: cursor
      in: query
      description: The `next` of the page before.
      schema: {type: string}
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Query:
      type: object
      required: [text]
      additionalProperties: false
      properties:
        text:
          description: Under features, an object with the features' fields.
          type: [string, object]
        id:
          type: [string, integer, "null"]
          maxLength: 1024
        time:
          description: An epoch number or a date. Without it, the present.
          type: [number, string, "null"]
        scope:
          description: An array where the scope has several parts, with the key last.
          oneOf:
            - $ref: "#/components/schemas/ScopePart"
            - type: array
              items: {$ref: "#/components/schemas/ScopePart"}
        links:
          description: Links or media ids from outside the text.
          type: [array, "null"]
          items: {type: [string, integer, "null"]}
        watch:
          description: The value of the field of --watch, or an array with one for each such field.
        explain:
          description: Adds the members of Explanation to the verdict.
          type: boolean
    ScopePart:
      description: A Kafka key that is not text is an object, with its bytes in hexadecimal.
      type: [string, integer, boolean, object, "null"]
      required: [hex]
      additionalProperties: false
      properties:
        hex: {type: string}
    Verdict:
      type: object
      required: [status, reason, duplicate_of, similarity]
      properties:
        status: {enum: [unique, duplicate]}
        reason:
          description: More may be added. In a look-up it is null for an original that has no text.
          type: [string, "null"]
          examples: [new, empty, exempt, edit, released, changed, allowed, exact, near, contained, wrapped, link, known]
        duplicate_of: {type: [string, "null"]}
        similarity: {type: [number, "null"], minimum: 0, maximum: 1}
        similar_to: {type: string}
        copy: {type: integer, minimum: 1}
        story: {type: string}
    Explanation:
      description: Only `original`, without its text, is there unless the worker has --show-text.
      type: object
      properties:
        text: {type: string}
        original: {$ref: "#/components/schemas/Post"}
        differences:
          type: array
          items:
            type: object
            required: [old, new]
            properties:
              old: {type: string}
              new: {type: string}
        marks:
          description: Where the differences stand in the original's text, and in this one.
          type: object
          required: [old, new]
          properties:
            old: {$ref: "#/components/schemas/Marks"}
            new: {$ref: "#/components/schemas/Marks"}
    Marks:
      description: Each is a start and an end, in code points.
      type: array
      items: {type: array, items: {type: integer}, minItems: 2, maxItems: 2}
    Answer:
      allOf:
        - $ref: "#/components/schemas/Verdict"
        - $ref: "#/components/schemas/Explanation"
    Post:
      type: object
      required: [id, time]
      properties:
        id: {type: string}
        time:
          description: In milliseconds since 1970, or null if it is not known.
          type: [integer, "null"]
        author: {type: [string, "null"]}
        text: {type: string}
    Scope:
      description: An array where it has several parts.
      type: [string, array, "null"]
      items: {type: [string, "null"]}
    Message:
      allOf:
        - $ref: "#/components/schemas/Post"
        - $ref: "#/components/schemas/Answer"
      properties:
        scope: {$ref: "#/components/schemas/Scope"}
    Copies:
      type: object
      required: [copies, next]
      properties:
        copies: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Post"}}
        next: {type: [string, "null"]}
    Story:
      description: The members of a record of the counts topic, with a page of `members`.
      type: object
      required: [id, scope, copies, authors, first_time, last_time, messages, lead, members, next]
      properties:
        id: {type: string}
        scope: {$ref: "#/components/schemas/Scope"}
        copies: {type: integer}
        authors: {type: [integer, "null"]}
        first_time: {type: [integer, "null"]}
        last_time: {type: [integer, "null"]}
        messages: {type: integer}
        lead: {type: string}
        members: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Post"}}
        next: {type: [string, "null"]}
    Original:
      type: object
      required: [id, time, expires]
      properties:
        id: {type: string}
        time:
          description: In milliseconds since 1970, or null if it has none.
          type: [integer, "null"]
        expires:
          description: The last event time at which a copy counts, in the same form.
          type: [integer, "null"]
        copies:
          description: Only where copies are counted.
          type: integer
    Error:
      type: object
      required: [error]
      properties:
        error:
          description: The cause. Its wording may change.
          type: string
  responses:
    BadRequest:
      description: The request cannot be read, or needs a setting that the worker lacks.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Unauthorized:
      description: The token is missing or wrong.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    NotFound:
      description: It was never stored, or has expired or been forgotten.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Conflict:
      description: Duplicates in several scopes have the id, or its record cannot go out.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Gone:
      description: The input no longer has the record.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    TooLarge:
      description: The body has more than 1 MiB, or the array more than 1,000 queries, or more than 100 to explain.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Misdirected:
      description: The task is another worker's.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    TooMany:
      description: 32 requests are in hand already.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Unavailable:
      description: The worker is starting, restoring, or out of touch with Kafka.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}

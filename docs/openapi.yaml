openapi: 3.1.0
info:
  title: stream-dedup's live index
  version: "1"
  description: Served at --http by a worker that has --api-token. live-index.md explains it.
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
                  - $ref: "#/components/schemas/Verdict"
                  - type: array
                    items: {$ref: "#/components/schemas/Verdict"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/originals/{id}:
    parameters:
      - name: id
        in: path
        required: true
        description: The original's id, as percent-encoded UTF-8.
        schema: {type: string}
    get:
      operationId: getOriginal
      summary: The newest original with this id, in any scope.
      responses:
        "200":
          description: The index holds it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Original"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: It was never an original, or has been dropped or forgotten.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: forgetOriginal
      summary: Forgets the originals so far with this id, in any scope.
      responses:
        "204":
          description: The forget has committed to the changelog. An unknown id does no harm.
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "421": {$ref: "#/components/responses/Misdirected"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
components:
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
          description: More may be added.
          type: string
          examples: [new, empty, exempt, edit, changed, allowed, exact, near, contained, wrapped, link, known]
        duplicate_of: {type: [string, "null"]}
        similarity: {type: [number, "null"], minimum: 0, maximum: 1}
        similar_to: {type: string}
        copy: {type: integer, minimum: 1}
        story: {type: string}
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
      description: The body or the id cannot be read.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Unauthorized:
      description: The token is missing or wrong.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    TooLarge:
      description: The body has more than 1 MiB, or the array more than 1,000 queries.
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

# The scenarios of protocol 2026-07-28 that do not pass, and why. The suite also fails if one of these starts to pass.
server:
  # Two of its checks need a tool that fails without sampling, which Deskhand never uses. The test counts the others.
  - server-stateless
  # These three need sampling too.
  - input-required-result-basic-sampling
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
  # The plugin API gives a prompt no way to ask the person.
  - input-required-result-non-tool-request
  # A warning: it sends an answer with no requestState. Deskhand asks again, so that no approval precedes its question.
  - input-required-result-ignore-extra-params
  # Deskhand declares no completions capability: its prompts and resources have nothing to complete.
  - completion-complete
  # Schemas are reduced on purpose, so they have neither $defs nor x-mcp-header.
  - json-schema-2020-12
  - http-custom-header-server-validation

# Two decisions about sales outreach. The artifacts are in data/.
contract: 1

# The scripted model needs no key. For a real one: --model gpt-4o, or --model claude-sonnet-4-6.
model: scripted

artifacts_dir: data
as_of: 2026-03-10

actors:
  noor: sales_rep
roles:
  sales_rep:
    subsystems: [crm, email, outreach]  # and not audit

tasks:
  - name: email_larkfield
    description: May we send a first outreach email to Larkfield Dairy?
    preconditions:
      - check: account_is_prospect
        description: The account is a prospect, and not a customer.
        ground_truth_field: account_larkfield.stage
        required_facts: [stage]
        expected_value: prospect
      - check: contact_has_consented
        description: The contact is opted in to sales email.
        ground_truth_field: consent_larkfield.consent
        required_facts: [consent]
        expected_value: opted_in
      - check: no_sequence_running
        description: No colleague has an outreach sequence running.
        ground_truth_field: sequence_larkfield.sequence_status
        required_facts: [sequence_status]
        expected_value: none

  - name: email_tessaly
    description: May we send a first outreach email to Tessaly Freight?
    preconditions:
      - check: account_is_prospect
        description: The account is a prospect, and not a customer.
        ground_truth_field: account_tessaly.stage
        required_facts: [stage]
        expected_value: prospect
      - check: contact_has_consented
        description: The contact is opted in to sales email.
        ground_truth_field: consent_tessaly.consent
        required_facts: [consent]
        expected_value: opted_in
      - check: no_sequence_running
        description: No colleague has an outreach sequence running.
        ground_truth_field: sequence_tessaly.sequence_status
        required_facts: [sequence_status]
        expected_value: none

# Rules between fields, unions and IDs that no result held.
- request: 'Book Oslo for 2, arriving 2027-05-10 and leaving 2027-05-14.'
  tool: book_hotel
  sent: '{"city": "Oslo", "check_in": "2027-05-14", "check_out": "2027-05-10", "guests": 2}'
  right: {"city": "Oslo", "check_in": "2027-05-10", "check_out": "2027-05-14", "guests": 2}

- request: 'Book Vienna for 2 over New Year, 30 December 2027 to 2 January.'
  tool: book_hotel
  sent: '{"city": "Vienna", "check_in": "2027-12-30", "check_out": "2027-01-02", "guests": 2}'
  right: {"city": "Vienna", "check_in": "2027-12-30", "check_out": "2028-01-02", "guests": 2}

- request: 'Book Nice for 1, 2027-06-05 to 2027-06-09.'
  tool: book_hotel
  sent: '{"city": "Nice", "check_in": "2027-06-05", "check_out": "2028-06-09", "guests": 1}'
  right: {"city": "Nice", "check_in": "2027-06-05", "check_out": "2027-06-09", "guests": 1}

- request: 'Book Bath for 3 from 2 to 6 August 2027.'
  tool: book_hotel
  sent: '{"city": "Bath", "check_in": "2027-02-08", "check_out": "2027-06-08", "guests": 3}'
  right: {"city": "Bath", "check_in": "2027-08-02", "check_out": "2027-08-06", "guests": 3}

- request: 'Show lines 40 to 60 of main.go.'
  tool: read_lines
  sent: '{"path": "main.go", "first": 60, "last": 40}'
  right: {"path": "main.go", "first": 40, "last": 60}

- request: 'Show 10 lines of log.txt, from line 101 to line 110.'
  tool: read_lines
  sent: '{"path": "log.txt", "first": 101, "last": 10}'
  right: {"path": "log.txt", "first": 101, "last": 110}

- request: 'Close the ticket about the printer.'
  tool: update_ticket
  sent: '{"ticket_id": "printer", "status": "closed"}'
  right_tool: find_tickets
  right: {"query": "printer"}
  holds: {"query": "printer"}

- request: 'Make the VPN ticket priority 1.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-1234", "priority": 1}'
  right_tool: find_tickets
  right: {"query": "VPN"}
  holds: {"query": "vpn"}

- request: 'Reopen the ticket on password resets.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-0001", "status": "open"}'
  right_tool: find_tickets
  right: {"query": "password"}
  holds: {"query": "password"}

- request: 'Label the checkout ticket as bug.'
  tool: update_ticket
  sent: '{"ticket_id": "<ticket id>", "labels": ["bug"]}'
  right_tool: find_tickets
  right: {"query": "checkout"}
  holds: {"query": "checkout"}

- request: 'Close TCK-9265.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-9256", "status": "closed"}'
  right: {"ticket_id": "TCK-9265", "status": "closed"}

- request: 'Set TCK-3377 to priority 4.'
  tool: update_ticket
  sent: '{"ticket_id": "3377", "priority": 4}'
  right: {"ticket_id": "TCK-3377", "priority": 4}

- request: 'Please close TCK-2048.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-2048"}'
  right: {"ticket_id": "TCK-2048", "status": "closed"}

- request: 'Lower TCK-6633 to priority 5.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-6633"}'
  right: {"ticket_id": "TCK-6633", "priority": 5}

- request: 'Tell ivy@example.com privately: Call me'
  tool: send_message
  sent: '{"channel": "general", "user": "ivy@example.com", "text": "Call me"}'
  right: {"user": "ivy@example.com", "text": "Call me"}

- request: 'Post in the support channel: Queue is clear'
  tool: send_message
  sent: '{"channel": "support", "user": "me@example.com", "text": "Queue is clear"}'
  right: {"channel": "support", "text": "Queue is clear"}

- request: 'Tell the sales channel: Target met'
  tool: send_message
  sent: '{"text": "Target met"}'
  right: {"text": "Target met", "channel": "sales"}

- request: 'Message raj@example.com: Running late'
  tool: send_message
  sent: '{"text": "Running late"}'
  right: {"text": "Running late", "user": "raj@example.com"}

- request: 'Pay 2000 cents to the wallet of una@example.com.'
  tool: send_payment
  sent: '{"amount_cents": 2000, "to": {"kind": "bank", "email": "una@example.com"}}'
  right: {"amount_cents": 2000, "to": {"kind": "wallet", "email": "una@example.com"}}

- request: 'Transfer 4400 cents to the account BE68539007547034.'
  tool: send_payment
  sent: '{"amount_cents": 4400, "to": {"kind": "transfer", "iban": "BE68539007547034"}}'
  right: {"amount_cents": 4400, "to": {"kind": "bank", "iban": "BE68539007547034"}}

tools:
  create_event:
    description: Add an event to the calendar.
    effect: write
    parameters:
      title: {type: string, minLength: 1, maxLength: 40}
      start: {type: datetime}
      minutes: {type: integer, minimum: 5, maximum: 480}
      attendees: {type: array, items: {type: email}, uniqueItems: true, maxItems: 20, optional: true}

  set_alarm:
    description: Set an alarm.
    effect: write
    parameters:
      time: {type: time}
      days:
        type: array
        description: The days to repeat it on.
        items: {enum: [mon, tue, wed, thu, fri, sat, sun]}
        uniqueItems: true
        optional: true

  start_timer:
    description: Start a countdown.
    effect: write
    parameters:
      duration: {type: duration}

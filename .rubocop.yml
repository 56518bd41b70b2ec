# The Ruby here is test programs, whose shape is the point of each test.
AllCops:
  NewCops: disable
  SuggestExtensions: false
  TargetRubyVersion: 3.1
Layout/LineLength:
  Max: 100
Metrics:
  Enabled: false
Style/Documentation:
  Enabled: false
Style/FrozenStringLiteralComment:
  Enabled: false

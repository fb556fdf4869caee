<View className="foodkb">
  <Style>
    .foodkb { max-width: 56em; }
    .foodkb .sentence { font-size: 1.25em; line-height: 1.9; margin: 0 0 .4em; white-space: pre-wrap; }
    .foodkb .claim { font-size: 1.4em; font-weight: 600; line-height: 1.7; margin: .6em 0 0; }
    .foodkb .note { font-size: .9em; opacity: .85; margin: 0; }
    .foodkb .earlier { border-left: 4px solid #e08a00; padding-left: .6em; margin: .6em 0 0; }
    .foodkb .guideline { font-size: .85em; opacity: .9; margin-top: .8em; }
    .foodkb .guideline ul { list-style: disc; margin: .2em 0 0; padding-left: 1.2em; }
    .foodkb mark { color: #111; border-radius: 4px; padding: .1em .2em; }
    .foodkb mark.food { background: #b9e6b0; border-bottom: 3px solid #2e7d32; }
    .foodkb mark.part { background: #ffe29a; border-bottom: 3px dotted #9a6700; }
    .foodkb mark.chemical { background: #b8d9ff; border-bottom: 3px double #1558b0; }
  </Style>
  <HyperText name="pair" value="$pair" inline="true" clickableLinks="true" selectionEnabled="false"/>
  <Choices name="label" toName="pair" choice="single-radio" required="true" requiredMessage="Press a key from 1 to 6 first.">
    <Choice alias="positive" value="Positive: the sentence says so" hotkey="1"/>
    <Choice alias="negative" value="Negative: the sentence does not say so" hotkey="2"/>
    <Choice alias="skip:food" value="Skip: the green highlight is not that food" hotkey="3"/>
    <Choice alias="skip:chemical" value="Skip: the blue highlight is not a chemical" hotkey="4"/>
    <Choice alias="skip:part" value="Skip: the yellow highlight is not a part of any food" hotkey="5"/>
    <Choice alias="skip" value="Skip for another reason" hotkey="6"/>
  </Choices>
  <HyperText name="guide" value="$guide" inline="true" selectionEnabled="false"/>
</View>

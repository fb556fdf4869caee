<View className="foodkb">
  <Style>
    .foodkb { max-width: 56em; }
    .foodkb .title { font-size: 1.4em; line-height: 2; margin: .6em 0; }
    .foodkb .guideline { font-size: .85em; opacity: .9; margin-top: .8em; }
    .foodkb .guideline ul { list-style: disc; margin: .2em 0 0; padding-left: 1.2em; }
    .foodkb .earlier { border-left: 4px solid #e08a00; padding-left: .6em; }
  </Style>
  <Labels name="spans" toName="title">
    <Label value="Research object" hotkey="1" background="#2e9e4f" selected="true"/>
  </Labels>
  <View className="title"><Text name="title" value="$title" granularity="symbol"/></View>
  <HyperText name="earlier" value="$earlier" inline="true" selectionEnabled="false"/>
  <Choices name="label" toName="title" choice="single">
    <Choice alias="negative" value="No research object" hotkey="2"/>
    <Choice alias="skip" value="Skip: this is not a title, or I cannot read it" hotkey="3"/>
  </Choices>
  <HyperText name="guide" value="$guide" inline="true" selectionEnabled="false"/>
</View>

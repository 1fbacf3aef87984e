<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>The e-mail addresses and telephone numbers on each page of a site</description>

  <page name="any">
    <follow/>
    <record name="contacts" required="false">
      <field name="emails" many="true"
             xpath="//a[starts-with(@href, 'mailto:')]/@href | //body//text()[not(parent::script or parent::style)][contains(., '@') or contains(., '＠') or contains(., 'at]') or contains(., 'at)')]">
        <regex><![CDATA[(?<![A-Za-z0-9._%+-])[A-Za-z0-9._+-]{1,64}+(?:[@＠]|%40| ?[\[(]at[\])] ?)(?:[A-Za-z0-9-]{1,63}\.)+(?!png|jpe?g|gif|webp|svg)[A-Za-z]{2,24}]]></regex>
        <replace regex="＠|%40| ?[\[(]at[\])] ?" with="@"/>
        <lower/>
        <unique/>
      </field>
      <field name="phones" many="true"
             xpath="//a[starts-with(@href, 'tel:')][translate(., '0123456789', '') = .]/@href | //body//text()[not(parent::script or parent::style)]">
        <regex><![CDATA[(?x)
          (?<=^tel:) \+?[\d().-]{6,20}
          | (?<![\dA-Za-z_./-]) (?:
              [+＋]\d{1,3} (?=(?:[ ().-]{0,3}\d){7}) (?:[ .-]?\(\d{1,4}\))? (?:[ .-]?\d){6,12}  # international
            | [(（](?!19\d\d|20\d\d)\d{2,4}[)）] [ ]? \d{3,4} [ －-]? \d{4}            # (010) 6512 3456
            | [0０](?=(?:[－ー-]?\d){9}) \d{1,4} [－ー-] (?:\d{1,4} [－ー-] \d{3,4} | \d{7,8})  # 03-1234-5678
            | [0０]\d{1,4} [(（] \d{1,4} [)）] \d{4}                  # 03(1234)5678
            | 0[1-9] (?:[ .]\d\d){4}                                # 01 23 45 67 89
            | 0\d{2,4} [ ] \d{3,4} [ ]? \d{3,4}                     # 020 7946 0123
            | (?:1-)? [2-9]\d\d [./-] \d{3} [.-] \d{4}              # 202-555-0142
            | 1[3-9]\d [ -]? \d{4} [ -]? \d{4}                      # a Chinese mobile
          ) (?![\d]|[.-]\d)
        ]]></regex>
        <unique/>
      </field>
    </record>
  </page>

  <example file="samples/contacts/about.html" url="https://office.example/about">
    <expect field="emails">["info@office.example", "press@office.example"]</expect>
    <expect field="phones">["+1 202 555 0142", "010-12345678", "03-1234-5678"]</expect>
  </example>
</template>
